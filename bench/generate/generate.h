/*
 * generate.h
 *	  What the writers of the benchmark's inputs share.
 */
#ifndef GENERATE_H
#define GENERATE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define lengthof(array) ((int) (sizeof(array) / sizeof((array)[0])))
#define PICK(array) ((array)[between(0, lengthof(array) - 1)])
#define Min(a, b) ((a) < (b) ? (a) : (b))
#define Max(a, b) ((a) > (b) ? (a) : (b))

#define HOUR_S 3600
#define DAY_S 86400

/* One station's or one city's records, from the start of a year. */
typedef struct Job
{
	int usaf;
	int wban;
	int year;
	long count; /* days of weather, otherwise lines */
	time_t start;
} Job;

typedef struct Station
{
	char name[40];
	char call[5];
	double latitude;
	double longitude;
	int elevation_m;
	double mean_c;
	double season_c; /* half the gap between summer and winter */
} Station;

/* The air at a station.  It drifts, so neighbouring reports are alike. */
typedef struct Weather
{
	Station station;
	struct tm clock;
	double warmth; /* these four are standard normal */
	double damp;
	double pressure;
	double breeze;
	double temp_c;
	double dew_point_c;
	double sea_level_hpa;
	double station_hpa;
	double wind_ms;
	double gust_ms; /* 0 for none */
	double rain_mm; /* in the last hour */
	int wind_deg;
	int oktas;
	int cloud_base_ft;
	int visibility_mi;
} Weather;

/* main.c */
extern void emit(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* random.c */
extern void reseed(uint64_t seed);
extern uint64_t random_bits(void);
extern double uniform(void);
extern double normal(void);
extern int between(int low, int high);
extern bool chance(double probability);
extern void invent_word(char *word, int letters);

/* weather.c */
extern Station invent_station(int usaf);
extern Weather start_weather(const Job *job);
extern void advance_weather(Weather *weather, time_t now, double hours);
extern int tenths(double value);
extern double fahrenheit(double celsius);
extern double knots(double ms);

/* The writers, one for each layout. */
extern void write_isd(const Job *job);
extern void write_isd_csv(const Job *job);
extern void write_isd_lite(const Job *job);
extern void write_ghcn_hourly(const Job *job);
extern void write_gsod(const Job *job);
extern void write_gsod_csv(const Job *job);
extern void write_ghcn_dly(const Job *job);
extern void write_ghcn_csv(const Job *job);
extern void write_ghcn_wide(const Job *job);
extern void write_ssod(const Job *job);
extern void write_lcd(const Job *job);
extern void write_stations(const Job *job);
extern void write_classic_trips(const Job *job);
extern void write_quoted_trips(const Job *job);
extern void write_month_first_trips(const Job *job);
extern void write_lyft_trips(const Job *job);
extern void write_lyft_month(const Job *job);
extern void write_readings(const Job *job);
extern void write_words(const Job *job);

#endif
