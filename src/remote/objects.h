/*
 * objects.h
 *		Finding the objects that a remote path names, with as few requests as its glob allows.
 */
#ifndef NCDC_OBJECTS_H
#define NCDC_OBJECTS_H

#include "remote/inventory.h"

/* Lists a bucket to the end, or raises an error.  A web address only has its braces expanded. */
extern ObjectList *find_objects(const Store *store, Transfers *transfers);

#endif
