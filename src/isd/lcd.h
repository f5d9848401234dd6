/*
 * lcd.h
 *		Local Climatological Data, a layout of the format isd.
 */
#ifndef NCDC_LCD_H
#define NCDC_LCD_H

#include "isd/isd.h"

enum
{
	COLUMN_WRITTEN_CLOCK = FIRST_OWN_ISD_COLUMN,
	COLUMN_ROW_UNITS,
	COLUMN_HOURLY_AMOUNT
};

#define LCD_STEPS                                                                                  \
	STEP(COLUMN_WRITTEN_CLOCK, "observed_at", TYPE_TIMESTAMP),                                     \
		STEP(COLUMN_ROW_UNITS, "units", TYPE_INTEGER),                                             \
		STEP(COLUMN_HOURLY_AMOUNT, "precip_mm", TYPE_DECIMAL)

#define LCD_FIELD_COUNT 36
extern const Field lcd_fields[];
extern Match match_lcd(Line *line);

#endif
