"""Writers of invented records and files. Every record and header ends in a newline."""

import ctypes
import io
import tarfile
import zipfile
from datetime import datetime, timedelta

GSOD_HEADER = (
    "STN--- WBAN   YEARMODA    TEMP       DEWP      SLP        STP       VISIB      WDSP"
    "     MXSPD   GUST    MAX     MIN   PRCP   SNDP   FRSHTT\n"
)

TRIP_HEADER = (
    "tripduration,starttime,stoptime,start station id,start station name,"
    "start station latitude,start station longitude,end station id,end station name,"
    "end station latitude,end station longitude,bikeid,usertype,birth year,gender\n"
)


def moment(when):
    """A datetime, from itself or from ISO text."""
    return datetime.fromisoformat(when) if isinstance(when, str) else when


def isd_line(
    when="2011-03-04 05:00",
    temp=123,
    *,
    station="543210-99999",
    quality="1",
    report_type="FM-15",
    dew_point=-15,
    pressure=10204,
    wind_dir=270,
    wind_speed=46,
    visibility=16000,
    ceiling=1500,
    latitude=47250,
    longitude=8500,
    elevation=432,
    tail="",
):
    """Numbers are in the file's own units, such as tenths of a degree. None is missing."""

    def signed(value, digits):
        return "+" + "9" * digits if value is None else f"{value:+0{digits + 1}d}"

    def unsigned(value, digits):
        return "9" * digits if value is None else f"{value:0{digits}d}"

    return (
        f"{len(tail):04d}{station.replace('-', '')}{moment(when):%Y%m%d%H%M}4"
        f"{signed(latitude, 5)}{signed(longitude, 6)}{report_type:5}{signed(elevation, 4)}99999V020"
        f"{unsigned(wind_dir, 3)}1N{unsigned(wind_speed, 4)}1{unsigned(ceiling, 5)}19N"
        f"{unsigned(visibility, 6)}199{signed(temp, 4)}{quality}{signed(dew_point, 4)}1"
        f"{unsigned(pressure, 5)}1{tail}\n"
    )


def gsod_line(
    when="2011-03-04",
    temp=55.4,
    *,
    station="543210-99999",
    high=64.4,
    low=42.8,
    precip=0.12,
    precip_flag="G",
    indicators="010000",
):
    """A line of a .op file, in Fahrenheit and inches. None is missing."""
    temp, high, low = (9999.9 if value is None else value for value in (temp, high, low))
    rain = "99.99 " if precip is None else f"{precip:5.2f}{precip_flag}"
    return (
        f"{station.replace('-', ' ')}  {moment(when):%Y%m%d}  {temp:6.1f} 24    35.6 24  1020.4 24"
        f"   968.2 24    6.2 24    8.0 24   14.0   21.0  {high:6.1f}* {low:6.1f}* {rain}   1.2"
        f"  {indicators}\n"
    )


def trip_line(
    when="2015-06-17 08:00:00",
    duration=300,
    *,
    start_id="72",
    start_name="Mill Lane",
    end_id="505",
    end_name="Harbour Gate",
    bike_id="17109",
    rider_type="Subscriber",
):
    """A line under TRIP_HEADER. Text goes in as given, so the caller does any quoting."""
    start = moment(when)
    end = start + timedelta(seconds=duration)
    return (
        f"{duration},{start},{end},{start_id},{start_name},40.75,-73.99,"
        f"{end_id},{end_name},40.5,-74.25,{bike_id},{rider_type},1984,1\n"
    )


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def write(path, *parts):
    """Writes text or bytes as they are, making folders as needed. Returns the path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(map(as_bytes, parts)))
    return path


def zstd_compress(content):
    """Through libzstd, for which older Pythons have no module."""
    library = ctypes.CDLL("libzstd.so.1")
    library.ZSTD_compress.restype = ctypes.c_size_t
    room = ctypes.create_string_buffer(2 * len(content) + 100)
    size = ctypes.c_size_t
    length = library.ZSTD_compress(room, size(len(room)), content, size(len(content)), 3)
    return room.raw[:length]


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    """The bytes of a zip archive, from a dictionary of names and contents."""
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def tarred(members, format=tarfile.GNU_FORMAT):
    """The bytes of a tar archive, from a dictionary of names and contents."""
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w", format=format) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(content))
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
    return output.getvalue()
