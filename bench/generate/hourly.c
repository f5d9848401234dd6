/*
 * hourly.c
 *	  Writes the layouts with a line for each report: ISD, its CSV form,
 *	  ISD-Lite, GHCN-hourly and LCD.
 *
 * The reports are those of a US airport: a METAR each hour, specials in bad
 * weather, a SYNOP every six hours and a summary of each day.
 */
#include "generate.h"

typedef enum Kind
{
	METAR,
	SPECIAL,
	SYNOP,
	SUMMARY
} Kind;

static const char *const report_types[] = {"FM-15", "FM-16", "FM-12", "SOD  "};

/* ISD's fields in file order, by their names in the CSV header. */
/* clang-format off */
#define FIELDS(F) \
	F(WND) F(CIG) F(VIS) F(TMP) F(DEW) F(SLP) F(AA1) F(AA2) F(AJ1) F(AU1) F(AW1) \
	F(GA1) F(GA2) F(GA3) F(GD1) F(GD2) F(GD3) F(GF1) F(KA1) F(KA2) F(MA1) F(MD1) \
	F(MG1) F(OC1) F(OE1) F(OE2) F(OE3) F(RH1) F(RH2) F(RH3) F(REM) F(EQD)
/* clang-format on */
#define AS_SYMBOL(name) name,
#define AS_STRING(name) #name,

enum
{
	FIELDS(AS_SYMBOL) FIELD_COUNT
};
static const char *const field_names[] = {FIELDS(AS_STRING)};

typedef struct Report
{
	const Job *job;
	Weather air;
	Kind kind;
	double high_c; /* these three run since the last summary */
	double low_c;
	double rain_mm;
	char fields[FIELD_COUNT][1000]; /* as in the CSV form: parts between commas */
} Report;

#define SET(field, ...) snprintf(report->fields[field], sizeof(report->fields[0]), __VA_ARGS__)
#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

/* Flagged temperatures are far out, so a reader that keeps them gets another answer. */
static void
describe_temperature(Report *report, char good)
{
	if (chance(0.02))
		SET(TMP, "+9999,9");
	else if (chance(0.001))
		SET(TMP, "%+05d,%c", chance(0.5) ? between(560, 610) : between(-900, -700),
			good + between(1, 2));
	else
		SET(TMP, "%+05d,%c", tenths(report->air.temp_c), chance(0.0005) ? 'A' : good);
}

static int
cloud_layers(const Weather *air)
{
	return (air->oktas + 2) / 3;
}

static void
describe_metar(Report *report, char *remark, size_t size)
{
	static const char *const covers[] = {"FEW", "SCT", "BKN", "OVC"};
	static const char *const observers[] = {"", "", " (DZ)", " (KLC)", " (JM)", " $"};
	const Weather *air = &report->air;
	const struct tm *t = &air->clock;
	int altimeter = (int) (air->sea_level_hpa / 0.33864);
	char sky[64] = "";

	SET(AA1, "01,%04d,%c,%c", tenths(air->rain_mm),
		air->damp > 1.3 && air->rain_mm == 0 ? '2' : '9', chance(0.002) ? '6' : '5');
	if (report->kind == METAR && t->tm_hour % 6 == 5 && report->rain_mm > 0)
		SET(AA2, "06,%04d,9,1", tenths(report->rain_mm));
	if (air->rain_mm > 0)
	{
		SET(AU1, "1,0,02,0,0,1,5");
		SET(AW1, "61,5");
	}
	for (int i = 0; i < cloud_layers(air); i++)
	{
		int cover = Min(i + (air->oktas % 3 == 2), lengthof(covers) - 1);
		int base_ft = i == 0 ? air->cloud_base_ft : (air->cloud_base_ft / 2000 + 2 * i) * 2000;

		SET(GA1 + i, "%02d,5,%+06d,5,99,9", 2 * cover + 2, (int) (base_ft * 0.3048));
		SET(GD1 + i, "%d,99,1,%+06d,5,9", cover + 1, (int) (base_ft * 0.3048));
		APPEND(sky, " %s%03d", covers[cover], base_ft / 100);
	}
	SET(MA1, "%05d,5,%05d,5", tenths(altimeter * 0.33864),
		tenths(air->station_hpa - air->sea_level_hpa + altimeter * 0.33864));
	if (chance(0.3))
		SET(EQD, "Q01    %03dSCCGD1P01    00%dSCCGA1", between(90, 99), between(0, 8));
	snprintf(
		remark, size,
		"%02d/%02d/%02d %02d:%02d:%02d %s %s %02d%02d%02dZ %03d%02.0fKT %dSM%s%s %s%02.0f/%s%02.0f A%04d "
		"RMK AO2 SLP%03d T%d%03d%d%03d%s",
		t->tm_mon + 1, t->tm_mday, t->tm_year % 100, (t->tm_hour + 18) % 24, t->tm_min,
		between(1, 3), report->kind == METAR ? "METAR" : "SPECI", air->station.call, t->tm_mday,
		t->tm_hour, t->tm_min, air->wind_deg, knots(air->wind_ms), air->visibility_mi,
		air->rain_mm > 0 ? " -RA" : "", sky[0] ? sky : " CLR", air->temp_c < 0 ? "M" : "",
		fabs(air->temp_c), air->dew_point_c < 0 ? "M" : "", fabs(air->dew_point_c), altimeter,
		tenths(air->sea_level_hpa) % 1000, air->temp_c < 0, abs(tenths(air->temp_c)),
		air->dew_point_c < 0, abs(tenths(air->dew_point_c)),
		observers[(t->tm_yday * 3 + t->tm_hour / 8) % lengthof(observers)]);
}

static void
describe_synop(Report *report, char *remark, size_t size)
{
	const Weather *air = &report->air;
	int change = between(0, 30);

	if (report->rain_mm > 0)
		SET(AA1, "06,%04d,9,1", tenths(report->rain_mm));
	SET(KA1, "120,M,%+05d,1", tenths(Max(report->high_c, air->temp_c)));
	SET(KA2, "180,N,%+05d,1", tenths(Min(report->low_c, air->temp_c)));
	SET(MA1, "99999,9,%05d,1", tenths(air->station_hpa));
	SET(MD1, "%d,1,%03d,1,+999,9", change % 9, change);
	snprintf(
		remark, size,
		"AAXX  %02d%02d4 %05d 32966 %d%02d%02.0f 1%d%03d 2%d%03d 3%04d 4%04d 5%d%03d 555 9%02d%02d;",
		air->clock.tm_mday, air->clock.tm_hour, report->job->usaf / 10, air->oktas,
		air->wind_deg / 10, knots(air->wind_ms), air->temp_c < 0, abs(tenths(air->temp_c)),
		air->dew_point_c < 0, abs(tenths(air->dew_point_c)), tenths(air->station_hpa) % 10000,
		tenths(air->sea_level_hpa) % 10000, change % 9, change, air->clock.tm_mday,
		air->clock.tm_hour);
}

static void
describe_summary(Report *report, char *remark, size_t size)
{
	const Weather *air = &report->air;
	double mean_f = fahrenheit((report->high_c + report->low_c) / 2);
	char hours[160] = "";

	SET(WND, "999,9,9,9999,9");
	SET(CIG, "99999,9,9,9");
	SET(VIS, "999999,9,9,9");
	SET(TMP, "+9999,9");
	SET(DEW, "+9999,9");
	SET(SLP, "99999,9");
	SET(AA1, "24,%04d,9,5", tenths(report->rain_mm));
	SET(AJ1, "%04d,9,5,999999,9,9", report->high_c < 0 ? between(0, 30) : 0);
	SET(KA1, "240,M,%+05d,5", tenths(report->high_c));
	SET(KA2, "240,N,%+05d,5", tenths(report->low_c));
	SET(MG1, "%05d,4,%05d,4", tenths(air->station_hpa), tenths(air->sea_level_hpa));
	for (int i = 0; i < 3; i++)
	{
		SET(OE1 + i, "%d,24,%05d,%03d,9999,5", i + 1, tenths(air->wind_ms) * (24 - 7 * i),
			air->wind_deg);
		SET(RH1 + i, "024,%c,%03d,D,4", "XNM"[i], between(20, 99));
	}
	for (int hour = 0; hour < 24; hour++)
		APPEND(hours, " 0.%02d", report->rain_mm > 0 && chance(0.2) ? between(1, 12) : 0);
	snprintf(
		remark, size,
		"24 HR PRECIPITATION (IN):%5.2f SNOW DEPTH (IN):0     24 HR SNOWFALL (IN):0.0  "
		"24 HR MAX TEMP (F):%3.0f24 HR MIN TEMP (F):%3.0fAVERAGE STATION PRESSURE:%.3f "
		"MINIMUM SEA LEVEL PRESSURE:%.2f PEAK WIND SPEED (MPH):%3.0f PEAK WIND DIR (DEG):%03d "
		"PEAK WIND TIME (LST):      FASTEST 2MIN SPEED (MPH):%3.0fFASTEST 2MIN DIR (DEG):%03d "
		"FASTEST 2MIN TIME (LST):     AVERAGE WIND SPEED (MPH):%4.1f 24 HR AVG TEMP (F):%3.0f"
		"HEATING DEGREE DAYS:%3.0f COOLING DEGREE DAYS:%3.0f HOURLY INCREMENTAL PRECIPITATION VALUES (IN):%s",
		report->rain_mm / 25.4, fahrenheit(report->high_c), fahrenheit(report->low_c),
		air->station_hpa / 33.864, air->sea_level_hpa / 33.864, air->wind_ms * 5, air->wind_deg,
		air->wind_ms * 4, air->wind_deg, air->wind_ms * 2.2, mean_f, Max(0, 65 - mean_f),
		Max(0, mean_f - 65), hours);
}

/* Fills in the ISD fields from the weather. */
static void
describe(Report *report)
{
	const Weather *air = &report->air;
	char good = report->kind == SYNOP ? '1' : '5';
	int base_m = (int) (air->cloud_base_ft * 0.3048);
	char remark[900];

	for (int field = 0; field < FIELD_COUNT; field++)
		report->fields[field][0] = '\0';
	if (report->kind == SUMMARY)
	{
		describe_summary(report, remark, sizeof(remark));
		SET(REM, "SOD%03zu%s", strlen(remark), remark);
		return;
	}

	if (air->wind_ms == 0)
		SET(WND, "999,9,C,0000,%c", good);
	else
		SET(WND, "%03d,%c,N,%04d,%c", air->wind_deg, good, tenths(air->wind_ms), good);
	SET(CIG, "%05d,%c,%c,N", air->oktas > 4 ? base_m : 22000, good, air->oktas > 4 ? 'M' : '9');
	SET(VIS, "%06d,%c,N,%c", (int) (air->visibility_mi * 1609.34), good, good);
	describe_temperature(report, good);
	SET(DEW, "%+05d,%c", tenths(air->dew_point_c), good);
	if (report->kind == SPECIAL)
		SET(SLP, "99999,9");
	else
		SET(SLP, "%05d,%c", tenths(air->sea_level_hpa), good);
	SET(GF1, "%02d,99,1,99,9,99,9,99999,9,99,9,99,9", air->oktas);
	if (air->gust_ms > 0)
		SET(OC1, "%04d,%c", tenths(air->gust_ms), good);
	(report->kind == SYNOP ? describe_synop : describe_metar)(report, remark, sizeof(remark));
	SET(REM, "%s%03zu%s", report->kind == SYNOP ? "SYN" : "MET", strlen(remark), remark);
}

/* Calls write for each of the job's reports, in time order. */
static void
for_each_report(const Job *job, void (*write)(const Report *report))
{
	Report report = {.job = job, .air = start_weather(job), .high_c = -99, .low_c = 99};

	for (long hour = 0; hour < job->count * 24; hour++)
	{
		int minutes[] = {0, between(5, 25), between(26, 48), 53, 59};
		Kind kinds[] = {SYNOP, SPECIAL, SPECIAL, METAR, SUMMARY};
		bool unsettled = report.air.damp > 1;
		bool due[] = {hour % 6 == 0, unsettled && chance(0.5), unsettled && chance(0.35), true,
					  hour % 24 == 6};

		for (int i = 0; i < lengthof(kinds); i++)
		{
			if (!due[i])
				continue;
			report.kind = kinds[i];
			advance_weather(&report.air, job->start + hour * HOUR_S + minutes[i] * 60,
							kinds[i] == METAR ? 1 : 0.05);
			report.high_c = Max(report.high_c, report.air.temp_c);
			report.low_c = Min(report.low_c, report.air.temp_c);
			report.rain_mm += kinds[i] == METAR ? report.air.rain_mm : 0;
			describe(&report);
			write(&report);
			if (kinds[i] == SUMMARY)
			{
				report.high_c = report.low_c = report.air.temp_c;
				report.rain_mm = 0;
			}
		}
	}
}

static const char *
format_clock(const Report *report, const char *format)
{
	static char text[64];

	strftime(text, sizeof(text), format, &report->air.clock);
	return text;
}

static void
write_isd_line(const Report *report)
{
	const Station *station = &report->air.station;
	char body[3000];
	char *end = body;

	for (int field = 0; field < FIELD_COUNT; field++)
	{
		if (field == AA1)
			end = stpcpy(end, "ADD");
		if (field >= AA1 && report->fields[field][0])
			end = stpcpy(end, field_names[field]);
		for (const char *c = report->fields[field]; *c; c++)
			if (*c != ',')
				*end++ = *c;
	}
	*end = '\0';
	/* The length prefix leaves out the 45 bytes of the mandatory section. */
	emit("%04d%06d%05d%s%c%+06.0f%+07.0f%s%+05d%-5sV0%c0%s\n", (int) (end - body) - 45,
		 report->job->usaf, report->job->wban, format_clock(report, "%Y%m%d%H%M"),
		 "7746"[report->kind], station -> latitude * 1000, station -> longitude * 1000,
		 report_types[report->kind], station -> elevation_m, station -> call, "3323"[report->kind],
		 body);
}

void
write_isd(const Job *job)
{
	for_each_report(job, write_isd_line);
}

static void
write_isd_csv_line(const Report *report)
{
	const Station *station = &report->air.station;

	emit(
		"\"%06d%05d\",\"%s\",\"%c\",\"%.3f\",\"%.3f\",\"%d.0\",\"%s, US\",\"%s\",\"%-5s\",\"V030\"",
		report->job->usaf, report->job->wban, format_clock(report, "%Y-%m-%dT%H:%M:%S"),
		"7746"[report->kind], station -> latitude, station -> longitude, station -> elevation_m,
		station -> name, report_types[report->kind], station -> call);
	for (int field = 0; field < FIELD_COUNT; field++)
		emit(report->fields[field][0] ? ",\"%s\"" : ",%s", report->fields[field]);
	emit("\n");
}

void
write_isd_csv(const Job *job)
{
	emit(
		"\"STATION\",\"DATE\",\"SOURCE\",\"LATITUDE\",\"LONGITUDE\",\"ELEVATION\",\"NAME\",\"REPORT_TYPE\","
		"\"CALL_SIGN\",\"QUALITY_CONTROL\"");
	for (int field = 0; field < FIELD_COUNT; field++)
		emit(",\"%s\"", field_names[field]);
	emit("\n");
	for_each_report(job, write_isd_csv_line);
}

void
write_isd_lite(const Job *job)
{
	Weather air = start_weather(job);

	for (long hour = 0; hour < job->count * 24; hour++)
	{
		advance_weather(&air, job->start + hour * HOUR_S, 1);
		emit("%d %02d %02d %02d%6d%6d%6d%6d%6d%6d%6d%6d\n", air.clock.tm_year + 1900,
			 air.clock.tm_mon + 1, air.clock.tm_mday, air.clock.tm_hour,
			 chance(0.01) ? -9999 : tenths(air.temp_c), tenths(air.dew_point_c),
			 tenths(air.sea_level_hpa), air.wind_ms > 0 ? air.wind_deg : 0, tenths(air.wind_ms),
			 hour % 3 ? -9999 : air.oktas, tenths(air.rain_mm), -9999);
	}
}

/* GHCN-hourly 1.1's variables.  One with a count stands for that many, numbered from 1. */
static const struct
{
	const char *name;
	int count;
} ghcn_variables[] = {
	{"temperature", 0},
	{"dew_point_temperature", 0},
	{"station_level_pressure", 0},
	{"sea_level_pressure", 0},
	{"wind_direction", 0},
	{"wind_speed", 0},
	{"wind_gust", 0},
	{"precipitation", 0},
	{"relative_humidity", 0},
	{"wet_bulb_temperature", 0},
	{"pres_wx_MW", 3},
	{"pres_wx_AU", 3},
	{"pres_wx_AW", 3},
	{"snow_depth", 0},
	{"visibility", 0},
	{"altimeter", 0},
	{"pressure_3hr_change", 0},
	{"sky_condition", 0},
	{"sky_condition_baseht", 0},
	{"ceiling_height", 0},
	{"sky_cover_layer_", 4},
	{"sky_cover_layer_baseht_", 4},
	{"sky_cover_summation_", 4},
	{"sky_cover_summation_baseht_", 4},
	{"precipitation_5_minute", 0},
	{"precipitation_15_minute", 0},
	{"precipitation_3_hour", 0},
	{"precipitation_6_hour", 0},
	{"precipitation_9_hour", 0},
	{"precipitation_12_hour", 0},
	{"precipitation_15_hour", 0},
	{"precipitation_18_hour", 0},
	{"precipitation_21_hour", 0},
	{"precipitation_24_hour", 0},
	{"REM", 0},
};

static void
skip_ghcn_variables(int count)
{
	while (count-- > 0)
		emit("||||||");
}

static void
write_ghcn_number(bool present, int decimals, double value, char quality, const char *source)
{
	if (present)
		emit("|%.*f||%c|%s", decimals, value, quality, source);
	else
		skip_ghcn_variables(1);
}

static void
write_ghcn_line(const Report *report)
{
	const Weather *air = &report->air;
	const char *temp = report->fields[TMP];
	char good = report->kind == SYNOP ? '1' : '5';
	double spread_c = air->temp_c - air->dew_point_c;
	char source[40];

	if (report->kind == SUMMARY)
		return;
	if (report->kind == SYNOP)
		snprintf(source, sizeof(source), "FM12|223|ICAO-%s", air->station.call);
	else
		snprintf(source, sizeof(source), "FM%s|343|%06d-%05d", report_types[report->kind] + 3,
				 report->job->usaf, report->job->wban);

	emit("USW000%05d|%s|%s|%.4f|%.4f|%d.0", report->job->wban, air->station.name,
		 format_clock(report, "%Y-%m-%dT%H:%M:%S|%Y|%m|%d|%H|%M"), air->station.latitude,
		 air->station.longitude, air->station.elevation_m);
	write_ghcn_number(temp[6] != '9', 1, strtod(temp, NULL) / 10.0, temp[6] == 'A' ? good : temp[6],
					  source);
	write_ghcn_number(true, 1, air->dew_point_c, good, source);
	write_ghcn_number(true, 1, air->station_hpa, good, source);
	write_ghcn_number(report->kind != SPECIAL, 1, air->sea_level_hpa, good, source);
	write_ghcn_number(true, 0, air->wind_deg, good, source);
	write_ghcn_number(true, 1, air->wind_ms, good, source);
	write_ghcn_number(air->gust_ms > 0, 1, air->gust_ms, good, source);
	write_ghcn_number(report->kind == METAR, 1, air->rain_mm, good, source);
	write_ghcn_number(true, 0, 100 * exp(-spread_c / 15), good, source);
	write_ghcn_number(true, 1, air->temp_c - spread_c / 3, good, source);
	skip_ghcn_variables(10);
	write_ghcn_number(true, 3, air->visibility_mi * 1.60934, good, source);
	write_ghcn_number(true, 1, air->sea_level_hpa + 0.2, good, source);
	skip_ghcn_variables(3);
	write_ghcn_number(true, 0, strtod(report->fields[CIG], NULL), good, source);
	skip_ghcn_variables(8);
	for (int i = 0; i < 4; i++)
		if (i < cloud_layers(air))
			emit("|BKN:%02d;||%c|%s", air->oktas, good, source);
		else
			skip_ghcn_variables(1);
	for (int i = 0; i < 4; i++)
		write_ghcn_number(i < cloud_layers(air), 0, air->cloud_base_ft * 0.3048 + 1219 * i, good,
						  source);
	skip_ghcn_variables(10);
	emit("|%s|||%s\n", report->fields[REM], source);
}

void
write_ghcn_hourly(const Job *job)
{
	static const char *const parts[] = {"",
										"_Measurement_Code",
										"_Quality_Code",
										"_Report_Type",
										"_Source_Code",
										"_Source_Station_ID"};

	emit("STATION|Station_name|DATE|Year|Month|Day|Hour|Minute|LATITUDE|LONGITUDE|ELEVATION");
	for (int i = 0; i < lengthof(ghcn_variables); i++)
		for (int number = Min(1, ghcn_variables[i].count); number <= ghcn_variables[i].count;
			 number++)
			for (int part = 0; part < lengthof(parts); part++)
				emit("|%s%.0d%s", ghcn_variables[i].name, number, parts[part]);
	emit("\n");
	for_each_report(job, write_ghcn_line);
}

/* LCD's columns of days, months and stations, which the hourly rows leave empty. */
#define LCD_OTHER_COLUMNS 100

static void
write_lcd_line(const Report *report)
{
	const Weather *air = &report->air;
	const char *temp = report->fields[TMP];
	char gaps[LCD_OTHER_COLUMNS + 1] = "";

	emit("USW000%05d,%s,%.4f,%.4f,%d.0,\"%s, CO US\",%s,343,", report->job->wban,
		 format_clock(report, "%Y-%m-%dT%H:%M:%S"), air->station.latitude, air->station.longitude,
		 air->station.elevation_m, air->station.name, report_types[report->kind]);
	if (report->kind == SUMMARY)
		emit(",,,,,,,,,%.1f,%.1f,%.1f", report->high_c, report->low_c, report->rain_mm);
	else
	{
		emit("%.1f,", air->dew_point_c);
		if (temp[6] != '9' && strchr("2367", temp[6]) == NULL)
			emit("%.1f", strtod(temp, NULL) / 10);
		emit(",%.1f,BKN:%02d %.2f,%.1f,%.1f,%.3f,%d,%.1f,,,", air->rain_mm, air->oktas,
			 air->cloud_base_ft * 0.003048, air->sea_level_hpa, air->station_hpa,
			 air->visibility_mi * 1.60934, air->wind_deg, air->wind_ms);
	}
	memset(gaps, ',', LCD_OTHER_COLUMNS);
	emit("%s,%s\n", gaps, report->fields[REM]);
}

void
write_lcd(const Job *job)
{
	emit("STATION,DATE,LATITUDE,LONGITUDE,ELEVATION,NAME,REPORT_TYPE,SOURCE,"
		 "HourlyDewPointTemperature,HourlyDryBulbTemperature,HourlyPrecipitation,"
		 "HourlySkyConditions,HourlySeaLevelPressure,HourlyStationPressure,HourlyVisibility,"
		 "HourlyWindDirection,HourlyWindSpeed,DailyMaximumDryBulbTemperature,"
		 "DailyMinimumDryBulbTemperature,DailyPrecipitation");
	for (int i = 0; i < LCD_OTHER_COLUMNS; i++)
		emit(",Other%d", i);
	emit(",REM\n");
	for_each_report(job, write_lcd_line);
}
