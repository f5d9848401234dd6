/*
 * isd_groups.c
 *		The field widths of each group in ISD's additional section.
 *
 * They are those of NOAA's format document of 2018, with AW5 to AW7, which only
 * real files have.  A group does not state its own length.
 */
#include "isd/isd.h"

static GroupShape shapes[] = {
	{"AA", '1', '4', {2, 4, 1, 1}},
	{"AB", '1', '1', {5, 1, 1}},
	{"AC", '1', '1', {1, 1, 1}},
	{"AD", '1', '1', {5, 1, 4, 4, 4, 1}},
	{"AE", '1', '1', {2, 1, 2, 1, 2, 1, 2, 1}},
	{"AG", '1', '1', {1, 3}},
	{"AH", '1', '6', {3, 4, 1, 6, 1}},
	{"AI", '1', '6', {3, 4, 1, 6, 1}},
	{"AJ", '1', '1', {4, 1, 1, 6, 1, 1}},
	{"AK", '1', '1', {4, 1, 6, 1}},
	{"AL", '1', '4', {2, 3, 1, 1}},
	{"AM", '1', '1', {4, 1, 4, 4, 4, 1}},
	{"AN", '1', '1', {3, 4, 1, 1}},
	{"AO", '1', '4', {2, 4, 1, 1}},
	{"AP", '1', '4', {4, 1, 1}},
	{"AT", '1', '8', {2, 2, 4, 1}},
	{"AU", '1', '9', {1, 1, 2, 1, 1, 1, 1}},
	{"AW", '1', '7', {2, 1}},
	{"AX", '1', '6', {2, 1, 2, 1}},
	{"AY", '1', '2', {1, 1, 2, 1}},
	{"AZ", '1', '2', {1, 1, 2, 1}},
	{"CB", '1', '2', {2, 6, 1, 1}},
	{"CF", '1', '3', {4, 1, 1}},
	{"CG", '1', '3', {6, 1, 1}},
	{"CH", '1', '2', {2, 5, 1, 1, 4, 1, 1}},
	{"CI", '1', '1', {5, 1, 1, 5, 1, 1, 5, 1, 1, 5, 1, 1}},
	{"CN", '1', '1', {4, 1, 1, 4, 1, 1, 4, 1, 1}},
	{"CN", '2', '2', {5, 1, 1, 5, 1, 1, 2, 1, 1}},
	{"CN", '3', '3', {6, 1, 1, 6, 1, 1}},
	{"CN", '4', '4', {1, 1, 1, 4, 1, 1, 3, 1, 1, 3, 1, 1}},
	{"CO", '1', '1', {2, 3}},
	{"CO", '2', '9', {3, 5}},
	{"CR", '1', '1', {5, 1, 1}},
	{"CT", '1', '3', {5, 1, 1}},
	{"CU", '1', '3', {5, 1, 1, 4, 1, 1}},
	{"CV", '1', '3', {5, 1, 1, 4, 1, 1, 5, 1, 1, 4, 1, 1}},
	{"CW", '1', '1', {5, 1, 1, 5, 1, 1}},
	{"CX", '1', '3', {6, 1, 1, 4, 1, 1, 4, 1, 1, 4, 1, 1}},
	{"ED", '1', '1', {2, 1, 4, 1}},
	{"GA", '1', '6', {2, 1, 6, 1, 2, 1}},
	{"GD", '1', '6', {1, 2, 1, 6, 1, 1}},
	{"GE", '1', '1', {1, 6, 6, 6}},
	{"GF", '1', '1', {2, 2, 1, 2, 1, 2, 1, 5, 1, 2, 1, 2, 1}},
	{"GG", '1', '6', {2, 1, 5, 1, 2, 1, 2, 1}},
	{"GH", '1', '1', {5, 1, 1, 5, 1, 1, 5, 1, 1, 5, 1, 1}},
	{"GJ", '1', '1', {4, 1}},
	{"GK", '1', '1', {3, 1}},
	{"GL", '1', '1', {5, 1}},
	{"GM", '1', '1', {4, 4, 2, 1, 4, 2, 1, 4, 2, 1, 4, 1}},
	{"GN", '1', '1', {4, 4, 1, 4, 1, 4, 1, 4, 1, 3, 1}},
	{"GO", '1', '1', {4, 4, 1, 4, 1, 4, 1}},
	{"GP", '1', '1', {4, 4, 2, 3, 4, 2, 3, 4, 2, 3}},
	{"GQ", '1', '1', {4, 4, 1, 4, 1}},
	{"GR", '1', '1', {4, 4, 1, 4, 1}},
	{"HL", '1', '1', {3, 1}},
	{"IA", '1', '1', {2, 1}},
	{"IA", '2', '2', {3, 5, 1}},
	{"IB", '1', '1', {5, 1, 1, 5, 1, 1, 5, 1, 1, 4, 1, 1}},
	{"IB", '2', '2', {5, 1, 1, 4, 1, 1}},
	{"IC", '1', '1', {2, 4, 1, 1, 3, 1, 1, 4, 1, 1, 4, 1, 1}},
	{"KA", '1', '4', {3, 1, 5, 1}},
	{"KB", '1', '3', {3, 1, 5, 1}},
	{"KC", '1', '2', {1, 1, 5, 6, 1}},
	{"KD", '1', '2', {3, 1, 4, 1}},
	{"KE", '1', '1', {2, 1, 2, 1, 2, 1, 2, 1}},
	{"KF", '1', '1', {5, 1}},
	{"KG", '1', '2', {3, 1, 5, 1, 1}},
	{"MA", '1', '1', {5, 1, 5, 1}},
	{"MD", '1', '1', {1, 1, 3, 1, 4, 1}},
	{"ME", '1', '1', {1, 4, 1}},
	{"MF", '1', '1', {5, 1, 5, 1}},
	{"MG", '1', '1', {5, 1, 5, 1}},
	{"MH", '1', '1', {5, 1, 5, 1}},
	{"MK", '1', '1', {5, 6, 1, 5, 6, 1}},
	{"MV", '1', '7', {2, 1}},
	{"MW", '1', '7', {2, 1}},
	{"OA", '1', '3', {1, 2, 4, 1}},
	{"OB", '1', '2', {3, 4, 1, 1, 3, 1, 1, 5, 1, 1, 5, 1, 1}},
	{"OC", '1', '1', {4, 1}},
	{"OD", '1', '3', {1, 2, 4, 1, 3}},
	{"OE", '1', '3', {1, 2, 5, 3, 4, 1}},
	{"RH", '1', '3', {3, 1, 3, 1, 1}},
	{"SA", '1', '1', {4, 1}},
	{"ST", '1', '1', {1, 5, 1, 4, 1, 2, 1, 1, 1}},
	{"UA", '1', '1', {1, 2, 3, 1, 2, 1}},
	{"UG", '1', '2', {2, 3, 3, 1}},
	{"WA", '1', '1', {1, 3, 1, 1}},
	{"WD", '1', '1', {2, 3, 2, 1, 1, 1, 2, 1, 3, 3, 1}},
	{"WG", '1', '1', {2, 2, 2, 2, 2, 1}},
	{"WJ", '1', '1', {3, 5, 2, 2, 5, 1, 1}},
};

/* The first and the last letters of each family. */
static const char *const family_letters[FAMILY_COUNT][2] = {
	[FAMILY_AA] = {"AA", "AA"},	   [FAMILY_AJ] = {"AJ", "AJ"},	  [FAMILY_AN] = {"AN", "AN"},
	[FAMILY_AW_MW] = {"AW", "MW"}, [FAMILY_GA_GD] = {"GA", "GD"}, [FAMILY_GF] = {"GF", "GF"},
	[FAMILY_KA] = {"KA", "KA"},	   [FAMILY_MA] = {"MA", "MA"},	  [FAMILY_OC] = {"OC", "OC"},
};

static GroupTable table;

const char *
last_letters(Family family)
{
	NCDC_ASSERT(family != ALL_FAMILIES);
	return family_letters[family][1];
}

bool
take_identifier(Text name, char identifier[sizeof(uint64_t)])
{
	if (!text_has_shape(name, "AA9") || !is_letter(name.bytes[0]) || !is_letter(name.bytes[1]))
		return false;
	memset(identifier, 0, sizeof(uint64_t));
	identifier[0] = (char) (name.bytes[0] & ~0x20);
	identifier[1] = (char) (name.bytes[1] & ~0x20);
	identifier[2] = name.bytes[2];
	return true;
}

const GroupTable *
group_table(void)
{
	if (table.shapes != NULL)
		return &table;
	for (int family = ALL_FAMILIES + 1; family < FAMILY_COUNT; family++)
		table.families[family_key(family_letters[family][0])] =
			table.families[family_key(family_letters[family][1])] = family;
	for (int i = 0; i < COUNT_OF(shapes); i++)
	{
		GroupShape *shape = &shapes[i];
		char identifier[] = {shape->letters[0], shape->letters[1], shape->first};

		while (shape->widths[shape->field_count] != 0)
			shape->length += shape->widths[shape->field_count++];
		for (; identifier[2] <= shape->last; identifier[2]++)
		{
			table.lengths[group_key(identifier)] = GROUP_ID_LENGTH + shape->length;
			table.numbers[group_key(identifier)] = i;
		}
	}
	table.shapes = shapes;
	return &table;
}
