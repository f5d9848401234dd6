"""One invented trip, written under the header of each bike-share system and era."""

from datetime import datetime

import pytest
from samples import write

# A placeholder in a row stands for a cell, and for the column and value that it must give.
CELLS = {
    "S": ("3021", "start_station_id", "3021"),
    "E": ("0417", "end_station_id", "0417"),
    "SN": ('"Mill Lane, North"', "start_station_name", "Mill Lane, North"),
    "EN": ("Harbour Gate", "end_station_name", "Harbour Gate"),
    "SY": ("40.75", "start_latitude", 40.75),
    "SX": ("-73.99", "start_longitude", -73.99),
    "EY": ("40.71835519823214", "end_latitude", 40.71835519823214),
    "EX": ("-74.25", "end_longitude", -74.25),
    "B": ("W0069", "bike_id", "W0069"),
    "R": ("1234567890123E45", "ride_id", "1234567890123E45"),
    "K": ("electric", "rideable_type", "electric"),
    "U": ("Subscriber", "rider_type", "Subscriber"),
    "Y": ("1984", "birth_year", 1984),
    "F": ("F", "gender", "female"),
    "G": ("1", "gender", "male"),
}
START = datetime(2019, 3, 4, 8, 5)
END = datetime(2019, 3, 4, 8, 25)
TIMES = {
    "iso": "%Y-%m-%d %H:%M:%S",
    "isot": "%Y-%m-%dT%H:%M:%S",
    "fine": "%Y-%m-%d %H:%M:%S.0000",
    "min": "%Y-%m-%d %H:%M",
    "us": "3/4/2019 8:%M",
    "yy": "3/4/19 8:%M",
    "pad": "%m/%d/%Y %H:%M",
    "uk": "%d/%m/%Y %H:%M",
    "zone": "%Y-%m-%d %H:%M:%S +0200",
    "utc": "%Y-%m-%d %H:%M:%S.000000+00:00",
}
CITI = (
    "tripduration,starttime,stoptime,start station id,start station name,start station latitude,"
    "start station longitude,end station id,end station name,end station latitude,"
    "end station longitude,bikeid,usertype"
)
CAPITAL = "Start date,End date,Start station number,Start station,End station number,End station"
TERMINALS = "Start Station,Start terminal,End date,End Station,End terminal,Bike#"
DIVVY = (
    "bikeid,tripduration,from_station_id,from_station_name,to_station_id,to_station_name,usertype"
)
RENTAL = "01 - Rental Details "
LONDON = "Rental Id,Duration,Bike Id,End Date"
METRO = (
    "start_lat,start_lon,end_station{0},end_lat,end_lon,bike_id,plan_duration,trip_route_category"
)
ECOBICI = "Genero_Usuario,Edad_Usuario,Bici"

# In a row, <us is the start and >us the end, in that spelling.
LAYOUTS = {
    "Citi Bike": (f"{CITI},birth year,gender", "1200,<us,>us,S,SN,SY,SX,E,EN,EY,EX,B,U,\\N,G"),
    "Citi Bike, title case": (
        "Trip Duration,Start Time,Stop Time,Start Station ID,Start Station Name,"
        "Start Station Latitude,Start Station Longitude,End Station ID,End Station Name,"
        "End Station Latitude,End Station Longitude,Bike ID,User Type,Birth Year,Gender",
        "1200,<iso,>iso,S,SN,SY,SX,E,EN,EY,EX,B,U,Y,0",
    ),
    "Lyft": (
        "ride_id,rideable_type,started_at,ended_at,start_station_name,start_station_id,"
        "end_station_name,end_station_id,start_lat,start_lng,end_lat,end_lng,member_casual",
        "R,K,<iso,>iso,SN,S,EN,E,SY,SX,EY,EX,U",
    ),
    "Bluebikes": (f"{CITI},postal code", "1200,<fine,>fine,S,SN,SY,SX,E,EN,EY,EX,B,U,NULL"),
    "Hubway": (
        "Duration,Start date,End date,Start station number,Start station name,End station number,"
        "End station name,Bike number,Member type,Zip code,Gender",
        "1200417,<us,>us,S,SN,E,EN,B,U,,",
    ),
    "Capital 2010": (
        "Duration,Start date,End date,Start station,End station,Bike#,Member Type",
        "0h 20min. 0sec.,<us,>us,SN,EN,B,U",
    ),
    "Capital 2012 Q1": (
        f"Duration,Duration(Sec),Start date,{TERMINALS},Type",
        "0h 20m 0sec.,1200,<us,SN,S,>us,EN,E,B,U",
    ),
    "Capital 2012 Q2": (
        f"Duration,Duration (sec),Start date,{TERMINALS},Bike Key",
        "0h 20m 0s,1200,<us,SN,S,>us,EN,E,B,U",
    ),
    "Capital 2012 Q3": (
        f"Duration,Start date,{TERMINALS},Subscriber Type",
        "0h 20m 0s,<us,SN,S,>us,EN,E,B,U",
    ),
    "Capital 2012 Q4": (
        f"Duration,Start date,{TERMINALS},Subscription Type",
        "0h 20m 0s,<us,SN,S,>us,EN,E,B,U",
    ),
    "Capital 2013 Q2": (
        f"Duration,Start time,{TERMINALS},Subscription Type",
        "0h 20m 0s,<us,SN,S,>us,EN,E,B,U",
    ),
    "Capital 2014": (
        "Duration,Start date,Start Station,End date,End Station,Bike#,Subscription Type",
        "0h 20m 0s,<min,SN,>min,EN,B,U",
    ),
    "Capital 2015": (
        f"Duration (ms),{CAPITAL},Bike number,Member Type",
        "1200417,<us,>us,S,SN,E,EN,B,U",
    ),
    "Capital 2016": (
        f"Total duration (ms),{CAPITAL},Bike #,Member type",
        "1200417,<us,>us,S,SN,E,EN,B,U",
    ),
    "Capital 2017": (
        f"Duration,{CAPITAL},Bike number,Member Type",
        "1200417,<us,>us,S,SN,E,EN,B,U",
    ),
    "Capital, reissued": (
        f"Duration,{CAPITAL},Bike number,Member type",
        "1200,<iso,>iso,S,SN,E,EN,B,U",
    ),
    "Capital, extract": (f"{CAPITAL},Bike number,Member type", "<us,>us,S,SN,E,EN,B,U"),
    "Divvy 2013": (
        f"trip_id,starttime,stoptime,{DIVVY},gender,birthday",
        'R,<us,>us,B,1200,S,SN,E,EN,U,"",""',
    ),
    "Divvy 2017": (
        f"trip_id,start_time,end_time,{DIVVY},gender,birthyear",
        'R,<us,>us,B,"1,200.0",S,SN,E,EN,U,F,Y',
    ),
    "Divvy 2018 Q1": (
        f"{RENTAL}Rental ID,{RENTAL}Local Start Time,{RENTAL}Local End Time,{RENTAL}Bike ID,"
        f"{RENTAL}Duration In Seconds Uncapped,03 - Rental Start Station ID,"
        "03 - Rental Start Station Name,02 - Rental End Station ID,02 - Rental End Station Name,"
        "User Type,Member Gender,05 - Member Details Member Birthday Year",
        'R,<iso,>iso,B,"1,200.00",S,SN,E,EN,U,F,Y',
    ),
    "Ford GoBike": (
        "duration_sec,start_time,end_time,start_station_id,start_station_name,"
        "start_station_latitude,start_station_longitude,end_station_id,end_station_name,"
        "end_station_latitude,end_station_longitude,bike_id,user_type,bike_share_for_all_trip",
        "1200,<fine,>fine,S,SN,SY,SX,E,EN,EY,EX,B,U,No",
    ),
    "Bay Area": (
        "Trip ID,Duration,Start Date,Start Station,Start Terminal,End Date,End Station,"
        "End Terminal,Bike #,Subscriber Type,Zip Code",
        "R,1200,<us,SN,S,>us,EN,E,B,U,94000",
    ),
    "Bay Area, repackaged": (
        "id,duration,start_date,start_station_name,start_station_id,end_date,end_station_name,"
        "end_station_id,bike_id,subscription_type,zip_code",
        "R,1200,<yy,SN,S,>yy,EN,E,B,U,",
    ),
    "London": (
        f"{LONDON},EndStation Id,EndStation Name,Start Date,StartStation Id,StartStation Name",
        "R,1200,B,>uk,E,EN,<uk,S,SN",
    ),
    "London, no end id": (
        f"{LONDON},EndStation Name,Start Date,StartStation Id,StartStation Name",
        "R,1200,B,>uk,EN,<uk,S,SN",
    ),
    "London, spaced": (
        "Rental Id,Duration_Seconds,Bike Id,End Date,End Station Id,End Station Name,Start Date,"
        "Start Station Id,Start Station Name,,,",
        "R,1200,B,>uk,E,EN,<uk,S,SN,,,",
    ),
    "London, terminals": (
        f"{LONDON},EndStation Logical Terminal,EndStation Name,endStationPriority_id,Start Date,"
        "StartStation Logical Terminal,StartStation Name",
        "R,1200,B,>uk,E,EN,0,<uk,S,SN",
    ),
    "London 2022": (
        "Number,Start date,Start station number,Start station,End date,End station number,"
        "End station,Bike number,Bike model,Total duration,Total duration (ms)",
        "R,<uk,S,SN,>uk,E,EN,B,K,20m 0s,1200417",
    ),
    "Metro, early": (
        f"trip_id,duration,start_time,end_time,start_station_id,{METRO.format('_id')},passholder_type",
        "R,1200,<yy,>yy,S,SY,SX,E,EY,EX,B,30,One Way,U",
    ),
    "Metro, later": (
        f"trip_id,duration,start_time,end_time,start_station,{METRO.format('')},passholder_type,bike_type",
        "R,20,<us,>us,S,SY,SX,E,EY,EX,B,30,One Way,U,K",
    ),
    "Nice Ride": (
        "Start date,Start station,Start terminal,End date,End station,End terminal,"
        "Total duration (ms),Account type",
        "<us,SN,S,>us,EN,E,1200417,U",
    ),
    "Nice Ride, seconds": (
        f"{CAPITAL},Total duration (Seconds),Account type",
        "<us,>us,S,SN,E,EN,1200,U",
    ),
    "Oslo 2016": ("Start station,Start time,End station,End time", "S,<zone,E,>zone"),
    "Oslo 2019": (
        "started_at,ended_at,duration,start_station_id,start_station_name,"
        "start_station_description,start_station_latitude,start_station_longitude,end_station_id,"
        "end_station_name,end_station_description,end_station_latitude,end_station_longitude",
        "<utc,>utc,1200,S,SN,ved broen,SY,SX,E,EN,på torget,EY,EX",
    ),
    "Helsinki": (
        "\ufeffDeparture,Return,Departure station id,Departure station name,Return station id,"
        "Return station name,Covered distance (m),Duration (sec.)",
        "<isot,>isot,S,SN,E,EN,2043,1200",
    ),
    "Ecobici": (
        f"{ECOBICI},Ciclo_Estacion_Retiro,Fecha_Retiro,Hora_Retiro,Ciclo_Estacion_Arribo,"
        "Fecha_Arribo,Hora_Arribo",
        "F,31,B,S,2019-03-04,08:05:00.000000,E,2019-03-04,08:25:00",
    ),
    "Ecobici, renamed": (
        f"{ECOBICI},CE_retiro,Fecha_Retiro,Hora_Retiro,CE_arribo,Fecha Arribo,Hora Arribo",
        "?,NULL,B,S,04/03/19,8:05:00 AM,E,04/03/19,8:25:00 AM",
    ),
    "Ecobici, one name twice": (
        f"{ECOBICI},Ciclo_Estacion_Retiro,Fecha_Retiro,Hora_Retiro,Ciclo_EstacionArribo,"
        "Fecha_Arribo,Hora_Retiro",
        "F,31,B,S,04/03/2019,08:05:00,E,04/03/2019,08:25:00",
    ),
    "BIXI 2014": (
        "start_date,start_station_code,end_date,end_station_code,duration_sec,is_member",
        "<min,S,>min,E,1200,U",
    ),
    "BIXI 2021": (
        "start_date,emplacement_pk_start,end_date,emplacement_pk_end,duration_sec,is_member",
        "<fine,S,>fine,E,1200,U",
    ),
    "BIXI 2022": (
        "STARTSTATIONNAME,STARTSTATIONARRONDISSEMENT,STARTSTATIONLATITUDE,STARTSTATIONLONGITUDE,"
        "ENDSTATIONNAME,ENDSTATIONARRONDISSEMENT,ENDSTATIONLATITUDE,ENDSTATIONLONGITUDE,"
        "STARTTIMEMS,ENDTIMEMS",
        "SN,Verdun,SY,SX,EN,Verdun,EY,EX,1551686700000,1551687900000",
    ),
    "Udacity": (
        "X,Start.Time,End.Time,Trip.Duration,Start.Station,End.Station,User.Type,Gender,Birth.Year",
        "7,<iso,>iso,1200.066,SN,EN,U,,NA",
    ),
    "Toronto 2017": (
        "trip_id,trip_start_time,trip_stop_time,trip_duration_seconds,from_station_id,"
        "from_station_name,to_station_id,to_station_name,user_type",
        "R,<min,>min,1200,S,SN,E,EN,U",
    ),
    "Toronto 2018": (
        "trip_id,trip_duration_seconds,from_station_id,trip_start_time,from_station_name,"
        "trip_stop_time,to_station_id,to_station_name,user_type",
        "R,1200,S,<min,SN,>min,E,EN,U",
    ),
    "Toronto 2019": (
        "\ufeffTrip Id,Trip  Duration,Start Station Id,Start Time,Start Station Name,"
        "End Station Id,End Time,End Station Name,Bike Id,User Type,Model",
        "R,1200,S,<pad,SN,E,>pad,EN,B,U,K",
    ),
    "Toronto, newest": (
        "Trip_Id,Trip_Duration,Start_Station_Id,Start_Time,Start_Station_Name,End_Station_Id,"
        "End_Time,End_Station_Name,Bike_Id,User_Type,Bike_Model",
        "R,1200,S,<iso,SN,E,>iso,EN,B,U,K",
    ),
    "Taipei": (
        "rent_time,rent_station,return_time,return_station,rent,infodate",
        "<iso,SN,>iso,EN,00:20:00,2019-03-04",
    ),
    "Vancouver": (
        "Departure,Return,Bike,Electric bike,Departure station,Return station,Memebership type,"
        "Covered distance (m),Duration (sec.),Stopover duration (sec.)",
        "<min,>min,B,FALSE,SN,EN,U,2043,1200,77",
    ),
    "Guadalajara": (
        "Viaje_Id,Usuario_Id,Genero,A\udcf1o_de_nacimiento,Inicio_del_viaje,Fin_del_viaje,"
        "Origen_Id,Destino_Id",
        "R,55,F,Y,<iso,>iso,S,E",
    ),
    "Pittsburgh": (
        "Trip id,Starttime,Stoptime,Bikeid,Tripduration,From station id,From station name,"
        "To station id,To station name,Usertype",
        "R,<us,>us,B,1200,S,SN,E,EN,U",
    ),
    "Pittsburgh, successor": (
        "Closed Status,Duration,Start Station Id,Start Date,Start Station Name,End Date,"
        "End Station Id,End Station Name,Rider Type",
        "NORMAL,1200,S,<isot,SN,>isot,E,EN,U",
    ),
    "Portland": (
        "RouteID,PaymentPlan,StartHub,Start_Latitude,Start_Longitude,StartDate,StartTime,EndHub,"
        "End_Latitude,End_Longitude,EndDate,EndTime,BikeID,Duration",
        "R,U,SN,SY,SX,3/4/2019,8:05,EN,EY,EX,3/4/2019,8:25,B,0:20:00",
    ),
    "BCycle": (
        "Membership Type,Bike,Checkout Date,Checkout Time,Checkout Kiosk,Return Date,Return Time,"
        "Return Kiosk,Duration (Minutes)",
        "U,B,3/4/19,8:05 AM,SN,3/4/19,8:25 AM,EN,20",
    ),
    "Madrid": (
        "fecha,idBike,trip_minutes,unlock_date,lock_date,station_unlock,unlock_station_name,"
        "station_lock,lock_station_name,lat_unlock,lon_unlock,lat_lock,lon_lock",
        "2019-03-04,B,20.0,<isot,>isot,S,SN,E,EN,SY,SX,EY,EX",
    ),
    "Buenos Aires": (
        "id_recorrido,duracion_recorrido,fecha_origen_recorrido,id_estacion_origen,"
        "nombre_estacion_origen,long_estacion_origen,lat_estacion_origen,fecha_destino_recorrido,"
        "id_estacion_destino,nombre_estacion_destino,long_estacion_destino,lat_estacion_destino,"
        "modelo_bicicleta,género",
        'R,"1,200",<iso,S,SN,SX,SY,>iso,E,EN,EX,EY,K,F',
    ),
    "Seoul": (
        "자전거번호,대여일시,대여 대여소번호,대여 대여소명,반납일시,"
        "반납대여소번호,반납대여소명,이용시간(분),생년,성별",
        "B,<iso,S,SN,>iso,E,EN,20,Y,F",
    ),
    "Mobike": (
        "orderid,bikeid,userid,start_time,start_location_x,start_location_y,end_time,"
        "end_location_x,end_location_y,track",
        'R,B,55,<min,SX,SY,>min,EX,EY,"121.3,31.2#121.4,31.3"',
    ),
}


def cell_for(placeholder):
    if placeholder[:1] in ("<", ">"):
        return (START if placeholder[0] == "<" else END).strftime(TIMES[placeholder[1:]])
    return CELLS.get(placeholder, [placeholder])[0]


@pytest.mark.parametrize("workers", [0, 2])
def test_every_layout_in_one_folder(db, folder, workers):
    expected = {}
    for name, (header, row) in LAYOUTS.items():
        placeholders = row.split(",")
        content = f"{header}\n{','.join(map(cell_for, placeholders))}\n"
        write(folder / name, content.encode(errors="surrogateescape"))
        expected[name] = {
            "duration_s": 1200,
            "started_at": START.isoformat(),
            "ended_at": END.isoformat(),
            "date": "2019-03-04",
            "year": 2019,
            "month": 3,
            "file": str(folder / name),
            **dict(CELLS[key][1:] for key in placeholders if key in CELLS),
            **({"is_member": True} if "U" in placeholders else {}),
        }
    db.use_workers(workers)
    db.attach(folder)
    trips = db.column("SELECT jsonb_strip_nulls(to_jsonb(t)) FROM t")
    assert len(trips) == len(LAYOUTS)
    assert {trip["file"].rpartition("/")[2]: trip for trip in trips} == expected
