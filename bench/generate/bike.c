/*
 * bike.c
 *	  Writes bike-share trips, in Citi Bike's classic layout and in Lyft's.
 */
#include "generate.h"

#include <ctype.h>

#define DOCK_COUNT 1500
#define SMALL_CITY_DOCKS 400
#define FIRST_DOCK_ID 3000

typedef struct Dock
{
	int id;
	char name[48];
	char latitude[24];
	char longitude[24];
} Dock;

static Dock docks[DOCK_COUNT];

/* Only a file that quotes its text can have commas in names. */
static void
invent_docks(bool commas)
{
	static const char *const kinds[] = {"Ave", "St", "Pl", "Blvd", "Park", "Ave"};
	uint64_t resume = random_bits();

	reseed(DOCK_COUNT);
	for (int i = 0; i < DOCK_COUNT; i++)
	{
		Dock *dock = &docks[i];
		int decimals = chance(0.3) ? 14 : between(6, 8);
		char street[16];

		invent_word(street, between(4, 10));
		street[0] = toupper(street[0]);
		dock->id = FIRST_DOCK_ID + i;
		snprintf(dock->name, sizeof(dock->name), "%c %d St%s %s %s", "WE"[i % 2], 1 + i * 7 % 190,
				 commas && i % 50 == 49 ? "," : " &", street, PICK(kinds));
		snprintf(dock->latitude, sizeof(dock->latitude), "%.*f", decimals, 40.65 + 0.2 * uniform());
		snprintf(dock->longitude, sizeof(dock->longitude), "%.*f", decimals,
				 -74.03 + 0.15 * uniform());
	}
	reseed(resume);
}

/* A few docks are much busier than the rest. */
static const Dock *
pick_dock(void)
{
	double u = uniform();

	return &docks[(int) (DOCK_COUNT * u * u)];
}

/* Most trips end near their start. */
static const Dock *
pick_dock_near(const Dock *from)
{
	return &docks[(from - docks + (int) (-6 * log(1 - uniform()))) % DOCK_COUNT];
}

/* About ten minutes, but now and then a bike is kept for days. */
static int
pick_duration_s(void)
{
	return 60 + (int) (chance(0.0005) ? 3000 * exp(7 * uniform()) :
										Min(86400, 560 * exp(0.8 * normal())));
}

static void
format_time(char *text, time_t time, bool month_first, bool fraction)
{
	struct tm t;

	gmtime_r(&time, &t);
	text += strftime(text, 24, month_first ? "%-m/%-d/%Y %T" : "%F %T", &t);
	if (fraction)
		sprintf(text, ".%03d0", between(0, 999));
}

/* A year of trips in time order.  Files from 2018 on quote only text and have fractions of a
 * second. */
static void
write_classic(const Job *job, bool quote_all, bool month_first)
{
	invent_docks(true);
	emit(
		"\"tripduration\",\"starttime\",\"stoptime\",\"start station id\",\"start station name\","
		"\"start station latitude\",\"start station longitude\",\"end station id\",\"end station name\","
		"\"end station latitude\",\"end station longitude\",\"bikeid\",\"usertype\",\"birth year\",\"gender\"\n");
	for (long trip = 0; trip < job->count; trip++)
	{
		time_t start = job->start + trip * 365 * DAY_S / job->count;
		int duration_s = pick_duration_s();
		const Dock *from = pick_dock();
		const Dock *to = pick_dock_near(from);
		char started[32];
		char ended[32];

		format_time(started, start, month_first, !quote_all);
		format_time(ended, start + duration_s, month_first, !quote_all);
		emit(
			quote_all ?
				"\"%d\",\"%s\",\"%s\",\"%d\",\"%s\",\"%s\",\"%s\",\"%d\",\"%s\",\"%s\",\"%s\",\"%d\",\"%s\",\"%d\",\"%d\"\n" :
				"%d,\"%s\",\"%s\",%d,\"%s\",%s,%s,%d,\"%s\",%s,%s,%d,\"%s\",%d,%d\n",
			duration_s, started, ended, from->id, from->name, from->latitude, from->longitude,
			to->id, to->name, to->latitude, to->longitude, between(14500, 49000),
			chance(0.8) ? "Subscriber" : "Customer", between(1950, 2002), between(0, 2));
	}
}

void
write_classic_trips(const Job *job)
{
	write_classic(job, false, false);
}

void
write_quoted_trips(const Job *job)
{
	write_classic(job, true, false);
}

void
write_month_first_trips(const Job *job)
{
	write_classic(job, true, true);
}

/* An electric bike may be left away from any dock. */
static void
write_lyft_dock(const Dock *dock, bool electric)
{
	if (electric && chance(0.2))
		emit(",,");
	else
		emit("%s,%d,", dock->name, dock->id);
}

static void
write_lyft_header(void)
{
	invent_docks(false);
	emit(
		"ride_id,rideable_type,started_at,ended_at,start_station_name,start_station_id,end_station_name,"
		"end_station_id,start_lat,start_lng,end_lat,end_lng,member_casual\n");
}

/* A few end before they start. */
static void
write_lyft_trip(time_t start, bool electric, const Dock *from, const Dock *to)
{
	char started[32];
	char ended[32];

	format_time(started, start, false, false);
	format_time(ended, start + (chance(0.0005) ? between(-90, 0) : pick_duration_s()), false,
				false);
	emit("%016llX,%s,%s,%s,", (unsigned long long) random_bits(),
		 electric ? "electric_bike" : "classic_bike", started, ended);
	write_lyft_dock(from, electric);
	write_lyft_dock(to, electric);
	emit("%s,%s,%s,%s,%s\n", from->latitude, from->longitude, to->latitude, to->longitude,
		 chance(0.75) ? "member" : "casual");
}

/* A year of trips, in runs from one dock and not by time. */
void
write_lyft_trips(const Job *job)
{
	const Dock *from = NULL;

	write_lyft_header();
	for (long trip = 0; trip < job->count; trip++)
	{
		time_t start = job->start + between(0, 365 * DAY_S - 1);
		bool electric = chance(0.4);

		if (from == NULL || chance(0.03))
			from = pick_dock();
		write_lyft_trip(start, electric, from, pick_dock_near(from));
	}
}

/* A small city's month, in no order.  The job's WBAN number ends in the month, counted from 0. */
void
write_lyft_month(const Job *job)
{
	struct tm month = {.tm_year = job->year - 1900, .tm_mon = job->wban % 100, .tm_mday = 1};
	time_t first = timegm(&month);
	int seconds;

	month.tm_mon++;
	seconds = (int) (timegm(&month) - first);
	write_lyft_header();
	for (long trip = 0; trip < job->count; trip++)
	{
		time_t start = first + between(0, seconds - 1);
		bool electric = chance(0.4);
		int from = (int) (pick_dock() - docks) * SMALL_CITY_DOCKS / DOCK_COUNT;
		int to = (from + (int) (-40 * log(1 - uniform()))) % SMALL_CITY_DOCKS;

		write_lyft_trip(start, electric, &docks[from], &docks[to]);
	}
}
