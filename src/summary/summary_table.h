/*
 * summary_table.h
 *		The table that users read.  All of these run inside SPI_connect.
 */
#ifndef NCDC_SUMMARY_TABLE_H
#define NCDC_SUMMARY_TABLE_H

#include "catalog/definition.h"

extern Oid create_summary(Oid source, const Definition *definition);

/* Alters the table, so that its grants and the views on it stay.  Returns whether it had to. */
extern bool regroup_summary(const Schedule *old, const Definition *definition);
extern void give_to_owner(Oid summary, Oid source);

/* Raises an error if the table was made for another kind of summary. */
extern void require_same_kind(Oid id, const Definition *definition);

/* These run as the source's owner, and fire none of the summary's triggers. */
extern void require_plain_summary(Oid id);
extern void empty_summary(Oid id);

#endif
