# Writes made-up ISD reports and bike trips into the folder named by the variable "folder".

function days_in(year, month)
{
	return month == 2 ? 28 + (year % 4 == 0) : 30 + (month + int(month / 8)) % 2
}

# The first station's rain and warmth are kept for the trips, whose clock is UTC too.
function weather(year,    file, station, month, day, hour, tenths, spell, wet, rain)
{
	file = folder "/weather-" year
	for (station = 1; station <= 5; station++)
		for (month = 1; month <= 12; month++)
			for (day = 1; day <= days_in(year, month); day++) {
				spell = 0.7 * spell + 60 * (rand() - rand())
				wet = rand() < 0.3
				for (hour = 0; hour < 24; hour++) {
					tenths = 150 - 20 * station + spell + 20 * (rand() - rand()) \
						- 140 * cos((month + day / 31 - 1.5) * PI / 6) - 40 * cos((hour - 3) * PI / 12)
					rain = wet && rand() < 0.4 ? 1 + int(20 * rand()) : 0
					printf "001499000%d99999%d%02d%02d%02d504+50000+000000FM-15+010099999V020" \
						"2701N00301220001CN0100001N9%+05d1+99999101321ADDAA101%04d91\n",
						station, year, month, day, hour, tenths, rain > file
					if (station == 1)
						appeal[month, day, hour] = (tenths + 150) / 300 * (rain ? 0.3 : 1)
				}
			}
	close(file)
}

function clock(month, day, second)
{
	return sprintf("2024-%02d-%02d %02d:%02d:%02d", month, day, second / 3600, second / 60 % 60,
		second % 60)
}

function dock(number)
{
	return sprintf("%s,%d", DOCKS[number], number)
}

function place(number)
{
	return sprintf("%.4f,%.4f", 50 + 0.02 * sin(number * 2.4), 0.03 * cos(number * 2.4))
}

function trip(file, month, day, hour, is_member,    start, seconds, from, to)
{
	start = 3600 * hour + int(3600 * rand())
	seconds = int(60 - (is_member ? 330 : 560) * log((1 - rand()) * (1 - rand())))
	from = 1 + int(DOCK_COUNT * rand() * rand())
	to = 1 + int(DOCK_COUNT * rand())
	if (start + seconds < 86400)
		printf "R%d,classic_bike,%s,%s,%s,%s,%s,%s,%s\n", ++rides, clock(month, day, start),
			clock(month, day, start + seconds), dock(from), dock(to), place(from), place(to),
			(is_member ? "member" : "casual") > file
}

# Members commute on weekdays, and the others ride in the afternoon.  2024 began on a Monday.
function trips(month,    file, day, hour, is_weekend, afternoon, members, others, i)
{
	file = sprintf("%s/2024%02d-tripdata.csv", folder, month)
	print "ride_id,rideable_type,started_at,ended_at,start_station_name,start_station_id," \
		"end_station_name,end_station_id,start_lat,start_lng,end_lat,end_lng,member_casual" > file
	for (day = 1; day <= days_in(2024, month); day++) {
		is_weekend = days_gone++ % 7 >= 5
		for (hour = 5; hour < 23; hour++) {
			afternoon = sin((hour - 4) * PI / 19) ^ 2
			members = 6 * afternoon + (is_weekend ? 0 : 22 * (hour == 8 || hour == 17))
			others = (is_weekend ? 16 : 5) * afternoon
			for (i = rand(); i < (members + others) * appeal[month, day, hour]; i++)
				trip(file, month, day, hour, rand() * (members + others) < members)
		}
	}
	close(file)
}

BEGIN {
	PI = atan2(0, -1)
	DOCK_COUNT = split("Central Station,Market Square,University,Harbour,North Gate,Mill Lane," \
		"South Gate,Old Bridge,Town Hall,Park Road,Hospital,Stadium", DOCKS, ",")
	srand(1)
	for (year = 2015; year <= 2024; year++)
		weather(year)
	for (month = 1; month <= 12; month++)
		trips(month)
}
