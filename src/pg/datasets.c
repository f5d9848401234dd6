/*
 * datasets.c
 *		The catalogue of public data sets, from their publishers' documents.
 */
#include "pg/datasets.h"

#define NOAA_TERMS "Open data; NOAA asks for credit: https://registry.opendata.aws/"
#define GHCN_TERMS "CC0; NOAA asks for credit: https://registry.opendata.aws/noaa-ghcn/"
#define GHCNH_TERMS                                                                                \
	"CC0; NOAA asks for credit: "                                                                  \
	"https://www.ncei.noaa.gov/products/global-historical-climatology-network-hourly"
#define CITIBIKE_TERMS "https://citibikenyc.com/data-sharing-policy"
#define NCEI_STORE "https://www.ncei.noaa.gov/oa"
#define GHCNH_KEYS "hourly/access/by-year/<YYYY>/psv/GHCNh_<ID>_*"

/* clang-format off */
const Dataset datasets[] = {
	{"isd", "isd", "s3://noaa-isd-pds/data/",
	 "Integrated Surface Database: hourly reports from 1901 to August 2025",
	 NOAA_TERMS "noaa-isd/", false, "data/<YYYY>/<USAF-WBAN>-*"},
	{"isd_lite", "isd_lite", "s3://noaa-isd-pds/isd-lite/data/",
	 "ISD-Lite: a few of ISD's measures, once an hour",
	 NOAA_TERMS "noaa-isd/", false, "isd-lite/data/<YYYY>/<USAF-WBAN>-*"},
	{"isd_csv", "isd", "s3://noaa-global-hourly-pds/[12][0-9][0-9][0-9]/",
	 "ISD as CSV, which is not packed",
	 NOAA_TERMS "noaa-isd/", false, "<YYYY>/<ID>.csv"},
	{"gsod", "gsod", "s3://noaa-gsod-pds/[12][0-9][0-9][0-9]/",
	 "Global Summary of the Day, from 1929 to August 2025",
	 NOAA_TERMS "noaa-gsod/", false, "<YYYY>/<ID>.csv"},
	{"ssod", "gsod", "s3://synoptic-summary-of-the-day/v2/access/by-year/*/csv/",
	 "Synoptic Summary of the Day, which follows GSOD",
	 "Open data; NOAA asks for credit: https://www.ncei.noaa.gov/", true,
	 "v2/access/by-year/<YYYY>/csv/SSOD_<ID>_*", .endpoint = NCEI_STORE},
	{"ghcn_daily", "ghcn_daily", "s3://noaa-ghcn-pds/csv.gz/by_year/",
	 "GHCN-Daily, from 1763. A station's file has all its years.",
	 GHCN_TERMS, true, "csv.gz/by_year/<YYYY>.csv.gz", "csv.gz/by_station/<ID>.csv.gz"},
	{"ghcn_hourly", "ghcn_hourly", "s3://noaa-ghcnh-pds/hourly/access/by-year/*/psv/",
	 "GHCN-hourly, which follows ISD. This copy may lack the years before 2024.",
	 GHCNH_TERMS, true, GHCNH_KEYS},
	{"ghcn_hourly_ncei", "ghcn_hourly",
	 "s3://global-historical-climatology-network/hourly/access/by-year/*/psv/",
	 "GHCN-hourly, all years, from NCEI's own store",
	 GHCNH_TERMS, true, GHCNH_KEYS, .endpoint = NCEI_STORE},

	{"isd_stations", "stations", "s3://noaa-isd-pds/isd-history.csv",
	 "The stations of ISD, ISD-Lite and GSOD", NOAA_TERMS "noaa-isd/", false},
	{"ghcn_daily_stations", "stations", "s3://noaa-ghcn-pds/ghcnd-stations.txt",
	 "The stations of GHCN-Daily", GHCN_TERMS, true},
	{"ghcn_hourly_stations", "stations", "s3://noaa-ghcnh-pds/hourly/doc/ghcnh-station-list.csv",
	 "The stations of GHCN-hourly", GHCNH_TERMS, true},

	{"citibike", "bike", "s3://tripdata/20*",
	 "Citi Bike, New York, from 2013", CITIBIKE_TERMS, true,
	 "<YYYY>*", .timezone = "America/New_York"},
	{"citibike_jersey_city", "bike", "s3://tripdata/JC-20*",
	 "Citi Bike, Jersey City", CITIBIKE_TERMS, true,
	 "JC-<YYYY>*", .timezone = "America/New_York"},
	{"divvy", "bike", "s3://divvy-tripdata/{20,Divvy_}*",
	 "Divvy, Chicago, from 2013", "https://divvybikes.com/data-license-agreement", true,
	 "{,Divvy_*}<YYYY>*", .timezone = "America/Chicago"},
	{"capital_bikeshare", "bike", "s3://capitalbikeshare-data/20*",
	 "Capital Bikeshare, Washington, from 2010",
	 "https://capitalbikeshare.com/data-license-agreement", true,
	 "<YYYY>*", .timezone = "America/New_York"},
	{"bluebikes", "bike", "s3://hubway-data/{20,hubway_Trips_}*",
	 "Bluebikes, once Hubway, Boston, from 2011",
	 "https://bluebikes.com/data-license-agreement", true,
	 "{,hubway_Trips_}<YYYY>*", .timezone = "America/New_York"},
	{"bay_wheels", "bike", "s3://baywheels-data/20*",
	 "Bay Wheels, once Ford GoBike, San Francisco Bay, from 2017",
	 "https://baywheels-assets.s3.amazonaws.com/data-license-agreement.html", true,
	 "<YYYY>*", .timezone = "America/Los_Angeles"},
	{"london", "bike", "s3://cycling.data.tfl.gov.uk/usage-stats/*.{csv,zip}",
	 "Santander Cycles, London, but for one extract that is a spreadsheet",
	 "Transport for London requires credit: "
	 "https://tfl.gov.uk/corporate/terms-and-conditions/transport-data-service", true,
	 "usage-stats/*{<YYYY>*.{csv,zip},[!0-9]<YY>{-*,}.csv}",
	 .timezone = "Europe/London", .region = "eu-west-1"},
	{NULL}
};
/* clang-format on */

const Dataset *
dataset_in_bucket(const char *bucket)
{
	for (const Dataset *dataset = datasets; dataset->name != NULL; dataset++)
		if (strcmp(url_bucket(dataset->path), bucket) == 0)
			return dataset;
	return NULL;
}

char *
dataset_addresses(void)
{
	StringInfoData all;

	initStringInfo(&all);
	for (const Dataset *dataset = datasets; dataset->name != NULL; dataset++)
	{
		const char *bucket = url_bucket(dataset->path);

		if (dataset_in_bucket(bucket) == dataset)
			appendStringInfo(&all, "%s%s", all.len > 0 ? ", " : "",
							 bucket_address(bucket, dataset->endpoint, dataset_region(dataset)));
	}
	return all.data;
}
