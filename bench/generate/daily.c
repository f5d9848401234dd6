/*
 * daily.c
 *	  Writes the layouts that describe whole days, GSOD, SSOD and GHCN-daily,
 *	  and the station list.
 */
#include "generate.h"

#define GHCN_MISSING (-9999)

typedef struct Day
{
	Weather air;
	double high_c;
	double low_c;
	double rain_mm;
	int snow_depth_mm;
} Day;

static void
advance_day(Day *day, const Job *job, long number)
{
	advance_weather(&day->air, job->start + number * DAY_S + 15 * HOUR_S, 24);
	day->air.temp_c += uniform() - 0.5;
	day->air.dew_point_c += uniform() - 0.5;
	day->high_c = tenths(day->air.temp_c + 2 + 5 * uniform()) / 10.0;
	day->low_c = tenths(day->air.temp_c - 2 - 5 * uniform()) / 10.0;
	day->rain_mm = day->air.damp > 0.7 ? -6 * log(1 - uniform()) : 0;
	day->snow_depth_mm = day->high_c < 0 ? day->snow_depth_mm + tenths(day->rain_mm) : 0;
}

/* The two GSOD layouts hold the same values, from the temperature on. */
static void
write_gsod_values(const Job *job, const Day *day, bool csv)
{
	const Weather *air = &day->air;
	int reports = job->wban % 3 == 0 ? 8 : chance(0.93) ? 24 : between(12, 23);
	bool barometer = job->wban % 5 > 1;
	double station_hpa = csv ? fmod(round(air->station_hpa * 10) / 10, 1000) : air->station_hpa;
	bool wet = day->rain_mm > 0;
	bool gauged = !chance(0.03);
	char hourly = job->wban % 2 ? '*' : ' ';

	emit(
		csv ?
			"\"%6.1f\",\"%2d\",\"%6.1f\",\"%2d\",\"%6.1f\",\"%2d\",\"%05.1f\",\"%2d\",\"%5.1f\",\"%2d\",\"%5.1f\",\"%2d\","
			"\"%5.1f\",\"%5.1f\",\"%6.1f\",\"%c\",\"%6.1f\",\"%c\",\"%5.2f\",\"%c\",\"%5.1f\",\"%d%d%d0%d0\"\n" :
			"%6.1f %2d  %6.1f %2d  %6.1f %2d  %6.1f %2d  %5.1f %2d  %5.1f %2d  "
			"%5.1f  %5.1f  %6.1f%c %6.1f%c %5.2f%c %5.1f  %d%d%d0%d0\n",
		chance(0.002) ? 9999.9 : fahrenheit(air->temp_c), reports, fahrenheit(air->dew_point_c),
		reports, barometer ? air->sea_level_hpa : 9999.9, barometer ? reports : 0,
		barometer ? station_hpa :
		csv		  ? 999.9 :
					9999.9,
		barometer ? reports : 0, air->damp > 0.7 ? air->visibility_mi - uniform() : 10, reports,
		knots(air->wind_ms) + uniform(), reports, knots(air->wind_ms) + between(3, 11) * 1.03,
		air->breeze > 0 ? knots(air->wind_ms) + between(12, 20) * 1.03 : 999.9,
		fahrenheit(day->high_c), hourly, fahrenheit(day->low_c), hourly,
		gauged ? day->rain_mm / 25.4 : 99.99,
		!gauged			   ? ' ' :
		wet || reports > 8 ? 'G' :
							 'I',
		day->snow_depth_mm > 0 ? Min(day->snow_depth_mm / 25.4, 200) : 999.9,
		air->visibility_mi < 3, wet && day->high_c > 0, wet && day->low_c < 0,
		wet && day->high_c > 28);
}

void
write_gsod(const Job *job)
{
	Day day = {.air = start_weather(job)};
	const struct tm *t = &day.air.clock;

	emit(
		"STN--- WBAN   YEARMODA    TEMP       DEWP      SLP        STP       VISIB      WDSP     MXSPD   GUST    "
		"MAX     MIN   PRCP   SNDP   FRSHTT\n");
	for (long number = 0; number < job->count; number++)
	{
		advance_day(&day, job, number);
		emit("%06d %05d  %d%02d%02d  ", job->usaf, job->wban, t->tm_year + 1900, t->tm_mon + 1,
			 t->tm_mday);
		write_gsod_values(job, &day, false);
	}
}

void
write_gsod_csv(const Job *job)
{
	Day day = {.air = start_weather(job)};
	const struct tm *t = &day.air.clock;
	const Station *station = &day.air.station;

	emit(
		"\"STATION\",\"DATE\",\"LATITUDE\",\"LONGITUDE\",\"ELEVATION\",\"NAME\",\"TEMP\",\"TEMP_ATTRIBUTES\","
		"\"DEWP\",\"DEWP_ATTRIBUTES\",\"SLP\",\"SLP_ATTRIBUTES\",\"STP\",\"STP_ATTRIBUTES\",\"VISIB\","
		"\"VISIB_ATTRIBUTES\",\"WDSP\",\"WDSP_ATTRIBUTES\",\"MXSPD\",\"GUST\",\"MAX\",\"MAX_ATTRIBUTES\",\"MIN\","
		"\"MIN_ATTRIBUTES\",\"PRCP\",\"PRCP_ATTRIBUTES\",\"SNDP\",\"FRSHTT\"\n");
	for (long number = 0; number < job->count; number++)
	{
		advance_day(&day, job, number);
		emit("\"%06d%05d\",\"%d-%02d-%02d\",\"%.3f\",\"%.3f\",\"%d.0\",\"%s, US\",", job->usaf,
			 job->wban, t->tm_year + 1900, t->tm_mon + 1, t->tm_mday, station->latitude,
			 station->longitude, station->elevation_m, station->name);
		write_gsod_values(job, &day, true);
	}
}

static const char *const elements[] = {"TMAX", "TMIN", "TAVG", "PRCP", "SNOW", "SNWD"};

typedef struct Observation
{
	int value;
	char quality[2]; /* empty if good */
} Observation;

/* Flagged values are far out, so a reader that keeps them gets another answer. */
static Observation
observe(const Day *day, int element)
{
	int values[] = {tenths(day->high_c),
					tenths(day->low_c),
					tenths(day->air.temp_c),
					tenths(day->rain_mm),
					day->high_c < 0 ? tenths(day->rain_mm) : 0,
					day->snow_depth_mm};

	if (chance(0.02))
		return (Observation){GHCN_MISSING, ""};
	if (chance(0.001))
		return (Observation){element == 1 ? between(-990, -800) : between(700, 990), "X"};
	return (Observation){values[element], ""};
}

void
write_ghcn_dly(const Job *job)
{
	Day day = {.air = start_weather(job)};

	advance_day(&day, job, 0);
	for (long number = 1; number <= job->count;)
	{
		struct tm month = day.air.clock;
		Day days[31];
		int length = 0;

		while (day.air.clock.tm_mon == month.tm_mon)
		{
			days[length++] = day;
			advance_day(&day, job, number++);
		}
		for (int element = 0; element < lengthof(elements); element++)
		{
			emit("USW000%05d%d%02d%s", job->wban, month.tm_year + 1900, month.tm_mon + 1,
				 elements[element]);
			for (int i = 0; i < lengthof(days); i++)
			{
				Observation seen =
					i < length ? observe(&days[i], element) : (Observation){GHCN_MISSING, ""};

				emit("%5d %1s%c", seen.value, seen.quality, seen.value == GHCN_MISSING ? ' ' : 'W');
			}
			emit("\n");
		}
	}
}

/* A by-year file: day by day, each with all stations.  The count is of stations. */
void
write_ghcn_csv(const Job *job)
{
	Day *days = calloc(job->count, sizeof(Day));

	for (int i = 0; i < job->count; i++)
		days[i].air.station = invent_station(job->usaf + i);
	for (int number = 0; number < 365; number++)
		for (int i = 0; i < job->count; i++)
		{
			const struct tm *t = &days[i].air.clock;

			advance_day(&days[i], job, number);
			for (int element = 0; element < lengthof(elements); element++)
			{
				Observation seen = observe(&days[i], element);

				if (seen.value != GHCN_MISSING)
					emit("USC%08d,%d%02d%02d,%s,%d,,%s,7,%s\n", job->wban + 37 * i,
						 t->tm_year + 1900, t->tm_mon + 1, t->tm_mday, elements[element],
						 seen.value, seen.quality, i % 2 ? "0700" : "");
			}
		}
	free(days);
}

/* As Climate Data Online exports it, in standard units and with the flags. */
void
write_ghcn_wide(const Job *job)
{
	static const int decimals[] = {0, 0, 0, 2, 1, 1};
	Day day = {.air = start_weather(job)};
	const struct tm *t = &day.air.clock;

	emit("\"STATION\",\"NAME\",\"DATE\"");
	for (int element = 0; element < lengthof(elements); element++)
		emit(",\"%s\",\"%s_ATTRIBUTES\"", elements[element], elements[element]);
	emit("\n");
	for (long number = 0; number < job->count; number++)
	{
		advance_day(&day, job, number);
		emit("\"USW000%05d\",\"%s, CO US\",\"%d-%02d-%02d\"", job->wban, day.air.station.name,
			 t->tm_year + 1900, t->tm_mon + 1, t->tm_mday);
		for (int element = 0; element < lengthof(elements); element++)
		{
			Observation seen = observe(&day, element);
			double value = element < 3	? fahrenheit(seen.value / 10.0) :
						   element == 3 ? seen.value / 254.0 :
										  seen.value / 25.4;

			if (seen.value == GHCN_MISSING)
				emit(",,");
			else
				emit(",\"%.*f\",\",%s,W\"", decimals[element], value, seen.quality);
		}
		emit("\n");
	}
}

void
write_ssod(const Job *job)
{
	static const char *const means[] = {"temperature",		  "dew_point_temperature",
										"sea_level_pressure", "station_level_pressure",
										"visibility",		  "wind_speed"};
	Day day = {.air = start_weather(job)};
	const Weather *air = &day.air;
	const struct tm *t = &air->clock;

	emit("STATION,Station_name,DATE,Year,Month,Day,LATITUDE,LONGITUDE,ELEVATION");
	for (int i = 0; i < lengthof(means); i++)
		emit(",mean_%s,mean_%s_Measurement_Code", means[i], means[i]);
	emit(",max_wind_speed,max_wind_gust,max_temperature,max_temperature_Measurement_Code,"
		 "min_temperature,min_temperature_Measurement_Code,total_precipitation,"
		 "total_precipitation_Measurement_Code,snow_depth,observed_pres_wx\n");
	for (long number = 0; number < job->count; number++)
	{
		advance_day(&day, job, number);
		emit("USW000%05d,%s,%d-%02d-%02d,%d,%d,%d,%.4f,%.4f,%d.0,", job->wban, air->station.name,
			 t->tm_year + 1900, t->tm_mon + 1, t->tm_mday, t->tm_year + 1900, t->tm_mon + 1,
			 t->tm_mday, air->station.latitude, air->station.longitude, air->station.elevation_m);
		emit("%.1f,24,%.1f,24,%.1f,24,%.1f,24,%.1f,24,%.1f,24,%.1f,%.1f,%.1f,*,%.1f,*,%.1f,24,%.1f,"
			 "0%d0000\n",
			 chance(0.002) ? -9999.9 : air->temp_c, air->dew_point_c, air->sea_level_hpa,
			 air->station_hpa, air->visibility_mi * 1.609, air->wind_ms, air->wind_ms + 3,
			 air->gust_ms > 0 ? air->gust_ms : -9999.9, day.high_c, day.low_c, day.rain_mm,
			 day.snow_depth_mm > 0 ? day.snow_depth_mm : -9999.9, day.rain_mm > 0);
	}
}

void
write_stations(const Job *job)
{
	static const char *const countries[] = {"US", "US", "US", "CA", "RS", "BR",
											"AS", "CH", "UK", "FR", "JA", "GM"};

	emit(
		"\"USAF\",\"WBAN\",\"STATION NAME\",\"CTRY\",\"STATE\",\"ICAO\",\"LAT\",\"LON\",\"ELEV(M)\",\"BEGIN\",\"END\"\n");
	for (int i = 0; i < job->count; i++)
	{
		Station station = invent_station(job->usaf + i);

		emit(
			"\"%06d\",\"99999\",\"%s\",\"%s\",\"\",\"%s\",\"%+07.3f\",\"%+08.3f\",\"%+05d.0\",\"%d0101\",\"%d1231\"\n",
			job->usaf + i, station.name, PICK(countries), chance(0.4) ? station.call : "",
			station.latitude, station.longitude, station.elevation_m, between(1931, 2000),
			between(2001, 2024));
	}
}
