/*
 * restore.h
 *		Schedules that come from elsewhere: a dump, a publisher, or an older version.
 */
#ifndef NCDC_RESTORE_H
#define NCDC_RESTORE_H

#include "catalog/own_tables.h"

/*
 * Inside SPI_connect, after any ALTER TABLE: takes up what
 * pg_restore --disable-triggers has loaded behind the triggers' back.
 */
extern void follow_enabled_triggers(void);

#endif
