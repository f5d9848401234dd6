/*
 * test_recognition.c
 *		No layout's claim on a file may depend on the order in which layouts are tried.
 */
#include "support/samples.h"
#include "support/scan.h"

/* Whether it takes the text's first line, when it is the only layout that is known. */
static bool
claims(Arena *arena, const Format *format, const Layout *layout, Text text)
{
	Format alone = *format;
	Blocks blocks;
	Recognition found;

	alone.layouts = layout;
	alone.layout_count = 1;
	blocks_init(&blocks, NULL, arena);
	found = recognise(&(Recogniser){(const Format *[]){&alone, NULL}, .named = true,
									.frame = &blocks.frame, .arena = arena},
					  SAMPLE_NAME, text, true, &(Problem){0});
	return found.verdict == TEXT_DATA && found.line.text.bytes == text.bytes;
}

static Text
padded_sample(Arena *arena, const Sample *sample)
{
	Text text = sample_text(arena, sample, 8);

	return (Text){arena_text(arena, text), text.length};
}

TEST(recognition_gives_each_sample_one_layout)
{
	for (const Sample *sample = samples; sample < samples + sample_count; sample++)
	{
		Text text = padded_sample(arena, sample);
		const Layout *claimant = NULL;

		for (int last_resort = 0; last_resort <= 1 && claimant == NULL; last_resort++)
			for (const Format *const *format = formats; *format != NULL; format++)
				for (int i = 0; i < (*format)->layout_count; i++)
				{
					const Layout *layout = &(*format)->layouts[i];

					if (layout->last_resort != last_resort || !claims(arena, *format, layout, text))
						continue;
					REQUIRE_THAT(claimant == NULL && strcmp((*format)->name, sample->format) == 0,
								 "%s also claims %s", layout->name, sample->record);
					claimant = layout;
				}
		REQUIRE_THAT(claimant != NULL || strcmp(sample->format, "words") == 0,
					 "no layout claims %s", sample->record);
	}
}

/* The fuzzers start from the samples. */
TEST(recognition_has_a_sample_for_each_layout)
{
	for (const Format *const *format = formats; *format != NULL; format++)
		for (int i = 0; i < (*format)->layout_count; i++)
		{
			const Layout *layout = &(*format)->layouts[i];
			bool has_sample = layout->match == NULL || layout->field_count == 0;

			for (int s = 0; s < sample_count && !has_sample; s++)
				has_sample = claims(arena, *format, layout, padded_sample(arena, &samples[s]));
			REQUIRE_THAT(has_sample, "support/samples.c lacks %s", layout->name);
		}
}
