/*
 * weather.c
 *	  Invents stations and their weather, for every NOAA layout.
 */
#include "generate.h"

#include <ctype.h>

int
tenths(double value)
{
	return (int) lround(value * 10);
}

double
fahrenheit(double celsius)
{
	return celsius * 1.8 + 32;
}

double
knots(double ms)
{
	return ms / 0.5144;
}

/* A station depends on its id alone, so that it is the same in every year. */
Station
invent_station(int usaf)
{
	static const char *const kinds[] = {"MUNICIPAL AIRPORT", "INTERNATIONAL AIRPORT", "FIELD",
										"REGIONAL AP"};
	uint64_t resume = random_bits();
	Station station;
	char town[16];

	reseed(usaf);
	invent_word(town, between(5, 12));
	for (char *c = town; *c; c++)
		*c = toupper(*c);
	snprintf(station.name, sizeof(station.name), "%s %s", town, PICK(kinds));
	snprintf(station.call, sizeof(station.call), "K%.3s", town);
	station.latitude = between(25000, 62000) / 1000.0;
	station.longitude = between(-124000, -68000) / 1000.0;
	station.elevation_m = (int) (1800 * pow(uniform(), 3));
	station.mean_c = 40 - 0.7 * station.latitude;
	station.season_c = 0.27 * station.latitude;
	reseed(resume);
	return station;
}

Weather
start_weather(const Job *job)
{
	return (Weather){.station = invent_station(job->usaf), .wind_deg = 270};
}

static void
drift(double *value, double hours, double memory_hours)
{
	double kept = exp(-hours / memory_hours);

	*value = *value * kept + sqrt(1 - kept * kept) * normal();
}

void
advance_weather(Weather *weather, time_t now, double hours)
{
	const Station *station = &weather->station;
	double season;
	double sun;

	gmtime_r(&now, &weather->clock);
	drift(&weather->warmth, hours, 60);
	drift(&weather->damp, hours, 14);
	drift(&weather->pressure, hours, 120);
	drift(&weather->breeze, hours, 6);
	season = -cos((weather->clock.tm_yday - 15) * 2 * M_PI / 365);
	sun = cos((weather->clock.tm_hour + station->longitude / 15 - 15) * 2 * M_PI / 24);

	/* US stations measure in whole degrees Fahrenheit and whole knots. */
	weather->temp_c =
		station->mean_c + station->season_c * season + 4 * sun + 3.5 * weather->warmth;
	weather->temp_c = round(weather->temp_c * 1.8) / 1.8;
	weather->dew_point_c = weather->temp_c - round(Max(0, 11 - 7 * weather->damp + 4 * sun)) / 1.8;
	weather->sea_level_hpa = 1015 + 7 * weather->pressure;
	weather->station_hpa = weather->sea_level_hpa * exp(-station->elevation_m / 8400.0);
	weather->wind_ms = round(Max(0, 8 + 4.5 * weather->breeze)) / knots(1);
	weather->gust_ms = weather->breeze > 1.1 ? weather->wind_ms + between(5, 12) / knots(1) : 0;
	weather->wind_deg = (weather->wind_deg + 350 + 10 * between(-6, 6)) % 360 + 10;
	weather->rain_mm = weather->damp > 1.3 ? 0.254 * floor(-6 * log(1 - uniform())) : 0;
	weather->oktas = (int) Max(0, Min(8, 5.5 + 3 * weather->damp));
	weather->cloud_base_ft = 100 * (int) Max(2, Min(200, 45 * exp(-weather->damp)));
	weather->cloud_base_ft -= weather->cloud_base_ft > 5000 ? weather->cloud_base_ft % 1000 : 0;
	weather->visibility_mi = weather->damp > 1.1 ? between(1, 9) : 10;
}
