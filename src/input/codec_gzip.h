/*
 * codec_gzip.h
 *		What gzip's library offers beyond gzip_ops: a zip's bare deflate data, and CRC-32.
 */
#ifndef NCDC_CODEC_GZIP_H
#define NCDC_CODEC_GZIP_H

#include "input/codec.h"

/* In place of gzip_ops.restart, for data without header and trailer.  False if not offered. */
extern bool inflater_restart_bare(void *context);

/* After UNPACK_END of bare data: its CRC-32, and the input bytes that were taken past its end. */
extern uint32_t inflater_checksum(const void *inflater);
extern size_t inflater_surplus(const void *inflater);

/* The CRC-32 of gzip and zip, by the faster library. */
extern uint32_t crc32_of(Text bytes);

#endif
