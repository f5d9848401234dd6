/*
 * table_ref.c
 *		The type ncdc.table_ref: a regclass that reads an unknown name as no table.
 *
 * A partial dump or a publisher may name a table that this database lacks, and an
 * error would take every other schedule with it.
 */
#include "pg/compat.h"

#include "catalog/namespace.h"
#include "utils/builtins.h"
#include "utils/varlena.h"

SQL_FUNCTION(ncdc_table_ref_in);

Datum
ncdc_table_ref_in(PG_FUNCTION_ARGS)
{
	List *names = textToQualifiedNameList(cstring_to_text(PG_GETARG_CSTRING(0)));

	PG_RETURN_OID(RangeVarGetRelid(makeRangeVarFromNameList(names), NoLock, true));
}
