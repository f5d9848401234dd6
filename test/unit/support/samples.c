/*
 * samples.c
 *		Invented files in every layout.
 */
#include "samples.h"

#define ISD_START "0###12345099999%Y%m%d%H%M4+4####-07####"
#define ISD_REST "+01##KXYZ V0201##1N00##1220001CN01####1N9~01##1~01##110###1"
#define GSOD_RECORD                                                                                \
	"12345# 99999  %Y%m%d    6#.# 24    4#.# 24  101#.# 19  100#.# 24    #.# 24    #.# 24    "     \
	"#.#  999.9    7#.#*   4#.#   0.##G 999.9  010000"

const Sample samples[] = {
	{"isd", NULL,
	 ISD_START "FM-15" ISD_REST "ADDAA10100##95AJ100##1199999999GF10#991999999999999999999"
			   "MA110###110###1OC101##1REMMET011METAR CLR #EQDQ01+00002SCOTCV"},
	{"isd", NULL, ISD_START "SOD  " ISD_REST "ADDAA12400##91KA1240M+02##1KA2240N-00##1"},
	{"isd",
	 "STATION,DATE,LATITUDE,LONGITUDE,ELEVATION,NAME,REPORT_TYPE,WND,CIG,VIS,TMP,DEW,SLP,AA1,KA1,"
	 "GF1,MA1,OC1,REM",
	 "\"12345099999\",\"%Y-%m-%dT%H:%M:00\",\"4#.#\",\"-7#.##\",\"1##.0\",\"A FIELD, XY\","
	 "\"FM-15\",\"1##,1,N,00##,1\",\"22000,1,9,N\",\"01####,1,9,9\",\"~01##,1\",\"~00##,1\","
	 "\"10###,1\",\"01,00##,9,5\",\"240,M,+02##,1\",,\"10###,1,09###,1\",\"01##,1\",\"MET003A=#\""},
	{"isd",
	 "STATION,DATE,LONGITUDE,REPORT_TYPE,HourlyDryBulbTemperature,HourlyPrecipitation,"
	 "HourlySkyConditions,HourlyPresentWeatherType,HourlyVisibility,HourlyWindDirection,"
	 "DailyMaximumDryBulbTemperature,DailyPrecipitation",
	 "12345099999,%Y-%m-%dT%H:%M:00,-7#.#,FM-15,#s,T,FEW:02 1# BKN:07 2#,-RA:02 |RA:6# |FG,#.50V,VRB,,"},
	{"isd", "STATION,DATE,REPORT_TYPE,DailyMaximumDryBulbTemperature,DailyPrecipitation",
	 "XYW0001234#,%Y-%m-%dT00:00:00,SOD,1#.#,#.#"},
	{"gsod", "STN--- WBAN   YEARMODA    TEMP       DEWP      SLP", GSOD_RECORD},
	{"gsod", NULL, GSOD_RECORD},
	{"gsod",
	 "STATION,DATE,LATITUDE,LONGITUDE,ELEVATION,TEMP,DEWP,SLP,STP,VISIB,WDSP,MXSPD,GUST,MAX,MIN,"
	 "PRCP,PRCP_ATTRIBUTES,SNDP,FRSHTT",
	 "12345#99999,%Y-%m-%d,4#.#,-7#.#,1#.0,\"  6#.#\",4#.#,101#.#,00#.#,#.#,#.#,1#.#,999.9,7#.#,"
	 "4#.#,0.##,G,999.9,010010"},
	{"gsod", "STATION,DATE,TEMP,PRCP", "12345#99999,%Y-%m-%d,6#.#,0.##"},
	{"gsod", "STN---,WBAN , YEARMODA,   TEMP,  ,   MAX  ,PRCP  , FRSHTT,",
	 "12345#,99999, %Y%m%d,   4#.#,24,   5#.#*, 0.##G, 010000,"},
	{"gsod", "stn,wban,year,mo,da,temp,count_temp,stp,count_stp,prcp,flag_prcp,fog",
	 "12345#,99999,%Y,%m,%d,6#.#,24,999.9,0,0.##,G,1"},
	{"gsod", "station_number,wban_number,year,month,day,mean_temp,total_precipitation",
	 "12345#,123,%Y,%m,%d,3#.400001525878906,0.0#99999995529"},
	{"gsod",
	 "STATION,DATE,mean_temperature,mean_temperature_Measurement_Code,max_temperature,"
	 "total_precipitation,total_precipitation_Measurement_Code,observed_pres_wx",
	 "XYW0001234#,%Y-%m-%d,~#.#,24,-9999.9,#.#,24,010010"},
	{"gsod", NULL,
	 "1234# %Y%m%d  2.622 -9#.## 4#.##  1#.# -#.# #.# #.# #.# #.## C #.# #.# #.# 9#.# 4#.# 6#.# "
	 "-99.000 -99.000 -99.000 -99.000 -99.000 -9999.0 -9999.0 -9999.0 -9999.0 -9999.0"},
	{"gsod", "WBANNO LST_DATE T_DAILY_MAX T_DAILY_AVG P_DAILY_CALC", "1234# %Y%m%d 1#.# #.# #.#"},
	{"isd_lite", NULL, "%Y %m %d %H   1##   -1# 10###   1#0    1#     4 -9999     #"},
	{"isd_lite", NULL, "%Y %m %d %H 1## -1# 10### 1#0 1# 4 -1 #"},
	{"ghcn_daily", NULL, "XYC0012345#%Y01TMAX<  1##  X>"},
	{"ghcn_daily", NULL, "XYC0012345#,%Y%m%d,PRCP,##,T,,X,0700"},
	{"ghcn_daily", "ID,DATE,ELEMENT,DATA_VALUE,M_FLAG,Q_FLAG,S_FLAG",
	 "XYC0012345#,%Y%m%d,TMIN,-1#,,,X"},
	{"ghcn_daily", "STATION,NAME,DATE,PRCP,PRCP_ATTRIBUTES,SNOW,TMAX,Quality Flag,WT01",
	 "GHCND:USW0001234#,\"A FIELD, XY\",%Y-%m-%d,\"0.##\",\"T,,W\",-9999,#,,"},
	{"ghcn_daily",
	 "STATION           DATE     TMAX     TMIN\n----------------- -------- -------- --------",
	 "GHCND:USC0012345# %Y%m%d 2##      -#"},
	{"ghcn_daily", "date,datatype,station,attributes,value",
	 "%Y-%m-%dT00:00:00,TMAX,GHCND:USW0001234#,\",,W,2400\",1#.5"},
	{"ghcn_hourly",
	 "STATION|DATE|LATITUDE|LONGITUDE|ELEVATION|temperature|temperature_Quality_Code|"
	 "temperature_Source_Code|temperature_Report_Type|precipitation|precipitation_Report_Type|"
	 "precipitation_Measurement_Code|wind_direction|visibility|sky_cover_summation_1|remarks",
	 "XYW0001234#|%Y-%m-%dT%H:%M:00|4#.#|-7#.#|#.#|1#.#|#|22#|FM15|#.#|FM15||1#0|1#.#|0#|CLR #"},
	{"ghcn_hourly", "Station_ID|Year|Month|Day|Hour|Minute|Latitude|Longitude|temperature",
	 "XYW0001234#|%Y|%m|%d|%H|%M|4#.#|-7#.#|~#.#"},
	{"stations", "USAF,WBAN,STATION NAME,CTRY,STATE,ICAO,LAT,LON,ELEV(M),BEGIN,END",
	 "1####0,99999,A FIELD,XY,,KXYZ,+4#.###,-07#.###,+01##.0,%Y0101,%Y%m%d"},
	{"stations", NULL, "1####0,99999,A FIELD,XY,,KXYZ,+4#.###,-07#.###,+01##.0,%Y0101,%Y%m%d"},
	{"stations", NULL,
	 "1####0 99999 A FIELD                       XY   ZZ KXYZ  +4#.### -07#.### +01##.0 %Y0101 "
	 "%Y%m%d"},
	{"stations",
	 "USAF   WBAN  STATION NAME                  CTRY  ST CALL  LAT    LON     ELEV(.1M)",
	 "1####0 99999 A FIELD                       XY XY ZZ KXYZ  +4#### -07#### +01###"},
	{"stations", NULL, "XYC001234##  4#.####  -7#.####  1##.0 ZZ A FIELD"},
	{"stations", "GHCN_ID,LATITUDE,LONGITUDE,ELEVATION,STATE,NAME",
	 "XYC001234##,4#.#,-7#.#,1#,ZZ,A"},
	{"stations", NULL, "XYI0000KXY#,4#.#,-7#.#,1#,ZZ,A,,,7####"},
	{"stations", "id,name,lat,lon,elev", "GHCND:XYW000#####,A FIELD,4#.#,-7#.#,\"1,###.#\""},
	{"stations", "id,name,latitude,longitude,dpcapacity", "1##,Mill Lane,4#.#,-7#.#,1#"},
	{"stations", "USAF-WBAN_ID STATION NAME                   COUNTRY",
	 "1####0 99999 A FIELD                        A COUNTRY"},
	{"bike",
	 "ride_id,rideable_type,started_at,ended_at,start_station_name,start_station_id,"
	 "end_station_name,end_station_id,start_lat,start_lng,end_lat,end_lng,member_casual",
	 "R########,classic,%Y-%m-%d %H:0#:1#,%Y-%m-%d %H:3#:2#.###,\"Elm St, \"\"No. #\"\"\",S##,"
	 "Caf\xc3\xa9 Square #,T##,4#.###############,-7#.####,4#.##,,member"},
	{"bike", "tripduration,starttime,stoptime,start station id,bikeid,usertype,birth year",
	 "\"1,###.0\",%m/%d/%Y %H:0#,%m/%d/%Y %H:4#,1##.0,####,Customer,19##"},
	{"bike", "Duration,Start date,End date,Start station,End station,Bike#,Member Type",
	 "#h 1#min. #sec.,%d/%m/%Y 3:%M PM,%d/%m/%Y 4:%M PM,Oak (3###),3###,W####,Casual"},
	{"bike", "started_at;ended_at;duration;start_station_latitude",
	 "%Y-%m-%d %H:01:00.5+00:00;%Y-%m-%d %H:11:00+00:00;6##;5#,###"},
	{"bike", "Bici\tFecha_Retiro\tHora_Retiro\tFecha_Arribo\tHora_Arribo",
	 "####\t%d/%m/%Y\t%H:0#:00\t%d/%m/%Y\t%H:2#:00"},
	{"bike", "STARTSTATIONNAME,STARTTIMEMS,ENDTIMEMS", "Rue #,170000#######,170001#######"},
	{"bike", NULL, "1###,x,y"},
	{"bike", NULL, "%Y-%m-%d %H:00:00,Park #,%Y-%m-%d %H:00:00,Quay #,00:1#:2#,%Y-%m-%d"},
	{"bike", NULL, "%Y-%m-%d %H:00:00,Park #,%Y-%m-%d %H:00:00,Quay #,00:1#:2#,electric,%Y-%m-%d"},
	{"bike", NULL, "SPB-####,%Y-%m-%d %H:0#:00,0##,Park,#,%Y-%m-%d %H:2#:00,0##,Quay,#,2#,###.#"},
	{"bike", "'Trip_Duration','Start Time','End Time','Start Location','Start Station ID','gender'",
	 "'1#.#','%Y-%m-%d %H:0#','%Y-%m-%d %H:2#','POINT (-8#.## 3#.#)','1,###','#'"},
	{"readings", NULL, "%Y%m%d ~#.##"},
	{"readings", "date;temperature", "%d.%m.%Y;1#,#"},
	{"words", NULL, "the w# of a_rather_long_word_number_## \xc3\xa9t\xc3\xa9\tand #"},
};

const int sample_count = COUNT_OF(samples);

static void
put_digits(ByteBuffer *out, size_t number, int count)
{
	char *digits = buffer_extend(out, count);

	for (; count > 0; number /= 10)
		digits[--count] = (char) ('0' + number % 10);
}

void
put_pattern(ByteBuffer *out, const char *pattern)
{
	static const char letters[] = "YmdHM";
	uint64_t bits = random_bits();
	size_t parts[] = {2014 + bits % 3, 1 + (bits >> 8) % 12, 13 + (bits >> 16) % 16,
					  (bits >> 24) % 24, (bits >> 32) % 60};
	const char *repeated = pattern;
	int repeats = 0;

	for (const char *c = pattern; *c != '\0'; c++)
		if (*c == '#')
			put_digits(out, random_bits(), 1);
		else if (*c == '~')
			put_run(out, one_in(2) ? '+' : '-', 1);
		else if (*c == '%')
		{
			c++;
			put_digits(out, parts[strchr(letters, *c) - letters], *c == 'Y' ? 4 : 2);
		}
		else if (*c == '<')
			repeated = c;
		else if (*c != '>')
			put_run(out, *c, 1);
		else if (++repeats < 31)
			c = repeated;
}

Text
sample_text(Arena *arena, const Sample *sample, int records)
{
	ByteBuffer out = {arena};

	if (sample->header != NULL)
		put(&out, "%s\n", sample->header);
	for (int i = 0; i < records; i++)
	{
		put_pattern(&out, sample->record);
		put_run(&out, '\n', 1);
	}
	return buffer_text(&out);
}

const Sample *
first_sample(const char *format)
{
	const Sample *sample = samples;

	while (strcmp(sample->format, format) != 0)
		sample++;
	return sample;
}
