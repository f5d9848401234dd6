/*
 * settings.h
 *		The extension's configuration parameters.
 */
#ifndef NCDC_SETTINGS_H
#define NCDC_SETTINGS_H

#include "pg/compat.h"

extern bool pushdown_enabled;
extern bool summaries_enabled;
extern bool cache_enabled;
extern char *disk_directory;
extern double max_disk_kb;

/* Call once, when the library is loaded. */
extern void define_settings(void);

#endif
