/*
 * settings.h
 *		The extension's configuration parameters.
 */
#ifndef NCDC_SETTINGS_H
#define NCDC_SETTINGS_H

#include "pg/compat.h"

#include "nodes/pg_list.h"

extern bool pushdown_enabled;
extern bool summaries_enabled;
extern bool cache_enabled;
extern char *disk_directory;
extern double max_disk_kb;
extern char *allowed_urls;
extern char *proxy_url;
extern char *ca_file;
extern int network_timeout_s;

/* The strings in a value of allowed_urls. */
extern List *split_prefixes(const char *list);

/* Call once, when the library is loaded. */
extern void define_settings(void);

#endif
