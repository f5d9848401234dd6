/*
 * summary_rows.h
 *		Writing a summary's rows, without running any other role's code.
 *
 * All of these run inside SPI_connect, as the source's owner.  Writes fire no trigger,
 * but raise an error if they break a foreign key, whatever its action.
 */
#ifndef NCDC_SUMMARY_ROWS_H
#define NCDC_SUMMARY_ROWS_H

#include "catalog/definition.h"

/* Raises an error if writing the table would run code that is attached to it. */
extern void require_plain_summary(Oid id);

/* Whether logical replication writes the table, in which case nothing else may. */
extern bool is_subscribed(Oid id);

/* Neither looks at tables that inherit from the summary. */
extern bool summary_has_rows(Oid id);
extern void empty_summary(Oid id);

/* Makes the rows equal to what the relation "parts" adds up to, and writes only those that differ.
 */
extern void merge_into_summary(Oid id, const Definition *definition);

/* Changes with the definition, and with any write to the table that the active snapshot sees. */
extern uint64 summary_digest(Oid id, const Definition *definition);

#endif
