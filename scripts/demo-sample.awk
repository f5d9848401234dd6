# Writes made-up ISD reports and bike trips into the folder named by the variable "folder".

function weather(year,    file, station, month, day, hour, tenths)
{
	file = folder "/weather-" year
	for (station = 1; station <= 5; station++)
		for (month = 1; month <= 12; month++)
			for (day = 1; day <= 28; day++)
				for (hour = 0; hour < 24; hour++) {
					tenths = 150 - 20 * station + 120 * (rand() - rand()) \
						- 140 * cos((month - 1) * PI / 6) - 40 * cos((hour - 3) * PI / 12)
					printf "000099000%d99999%d%02d%02d%02d004+50000+010000FM-12+010099999V020" \
						"2701N00301220001CN0100001N9%+05d1+99999101321\n",
						station, year, month, day, hour, tenths > file
				}
	close(file)
}

function clock(day, second)
{
	return sprintf("2024-06-%02d %02d:%02d:%02d", day, second / 3600, second / 60 % 60, second % 60)
}

function trips(    file, ride, day, start, seconds)
{
	file = folder "/202406-tripdata.csv"
	print "ride_id,rideable_type,started_at,ended_at,start_station_name,start_station_id," \
		"end_station_name,end_station_id,start_lat,start_lng,end_lat,end_lng,member_casual" > file
	for (ride = 1; ride <= 50000; ride++) {
		day = 1 + ride % 30
		start = int(3600 * (6 + 12 * rand()))
		seconds = int(60 - 420 * log((1 - rand()) * (1 - rand())))
		printf "R%d,classic_bike,%s,%s,North Gate,1,South Gate,2,50.01,10.0,49.99,10.0,%s\n",
			ride, clock(day, start), clock(day, start + seconds),
			(rand() < 0.7 ? "member" : "casual") > file
	}
	close(file)
}

BEGIN {
	PI = atan2(0, -1)
	srand(1)
	for (year = 2015; year <= 2024; year++)
		weather(year)
	trips()
}
