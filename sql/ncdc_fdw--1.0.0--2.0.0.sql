\echo Use "ALTER EXTENSION ncdc_fdw UPDATE" to load this file. \quit

-- CREATE EXTENSION runs this too, after the script of 1.0.0.

SET LOCAL search_path = pg_catalog, pg_temp;


-- Tables.


-- Views that are safe to join.


-- Summaries.


-- The cache.


-- Remote paths.


-- Privileges.
