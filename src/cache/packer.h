/*
 * packer.h
 *		One process's part of filling a cache: an observer that writes packs as files are read.
 */
#ifndef NCDC_PACKER_H
#define NCDC_PACKER_H

#include "cache/manifest.h"
#include "cache/pack_writer.h"

/* What it emits has this in place of a file's number, and is for cache_update_receive. */
#define CACHE_LABEL (-1)

/* The number that a message starts with. */
typedef enum CacheMessage
{
	CACHE_PACKS,  /* descriptions follow */
	CACHE_ENTRY,  /* a file's number, whether its stamp is proof, and a part of its entry */
	CACHE_FAILURE /* an errno, or NO_ROOM */
} CacheMessage;

/* It indexes too, as the setup says, so that one reading serves both.  Without a grouping, no index
 * entry is emitted. */
extern Observer *packer_create(Arena *arena, const Schema *schema, const IndexerSetup *setup,
							   const CacheTarget *target, ReserveDisk reserve);

#endif
