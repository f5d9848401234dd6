\echo Use "ALTER EXTENSION ncdc_fdw UPDATE" to load this file. \quit

-- CREATE EXTENSION runs this too, after the script of 1.0.0.

SET LOCAL search_path = pg_catalog, pg_temp;


-- Tables.


-- Views that are safe to join.


-- Summaries.


-- The cache.

-- It runs at the start, since the command may drop this very trigger.
CREATE FUNCTION ncdc.sweep_disk() RETURNS event_trigger
	LANGUAGE C AS 'MODULE_PATHNAME', 'ncdc_sweep_disk';
CREATE EVENT TRIGGER ncdc_sweep_before_drop ON ddl_command_start
	WHEN TAG IN ('DROP EXTENSION', 'DROP OWNED', 'DROP SCHEMA') EXECUTE FUNCTION ncdc.sweep_disk();
CREATE EVENT TRIGGER ncdc_sweep_after_drop ON sql_drop EXECUTE FUNCTION ncdc.sweep_disk();
ALTER EVENT TRIGGER ncdc_sweep_before_drop ENABLE ALWAYS;
ALTER EVENT TRIGGER ncdc_sweep_after_drop ENABLE ALWAYS;
REVOKE ALL ON FUNCTION ncdc.sweep_disk FROM PUBLIC;


-- Remote paths.


-- Privileges.
