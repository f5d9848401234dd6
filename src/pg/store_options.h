/*
 * store_options.h
 *		The options that remote paths add: a server's, a user mapping's, and a table's max_age.
 */
#ifndef NCDC_STORE_OPTIONS_H
#define NCDC_STORE_OPTIONS_H

#include "pg/options.h"

/* Each raises an error for a list of DefElems that is not valid.  None quotes a value. */
extern void check_server_options(List *given);
extern void check_mapping_options(List *given);

/* The option's value, which may be NULL for the default, in microseconds; or an error. */
extern int64 parse_max_age(const char *value);

#endif
