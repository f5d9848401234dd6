/*
 * index_entry.c
 *		Making a file's index entry while it is read, and reading one back.
 */
#include "index/index_entry.h"

#define MAX_STRETCHES 4096
#define SECOND_NS INT64_C(1000000000)

/* File times move in the kernel's ticks, of 10 ms at most, or in steps of up to 2 s. */
#define TICKS_NS (SECOND_NS / 40)
#define COARSE_NS (2 * SECOND_NS)

/* A write sets the times first, and may then copy as slowly as this. */
#define WRITE_NS_PER_BYTE 20

enum
{
	IS_PROOF = 1,
	IS_ARCHIVE = 2,
	CAN_SKIP_BLOCKS = 4
};

typedef struct Survey
{
	Observer observer;
	SurveySetup setup;
	Groups *groups;

	/* Of the current file. */
	int file;
	bool active;
	bool can_skip_blocks;
	int64_t stretch; /* that the pending extents belong to, or -1 */
	uint64_t surroundings;
	Extents pending;
	Extents whole;
	ByteBuffer stretches;
	ByteBuffer members;
	ByteBuffer scratch;
	ByteBuffer rest; /* the groups that go into the piece itself */
	ByteBuffer body;
} Survey;

int64_t
stretch_blocks(int64_t file_size)
{
	return block_count(file_size) / MAX_STRETCHES + 1;
}

int64_t
settling_time_ns(const Stamp *stamp)
{
	if (stamp->changed_ns % SECOND_NS == 0 || stamp->size > COARSE_NS / WRITE_NS_PER_BYTE)
		return COARSE_NS + TICKS_NS;
	return TICKS_NS + stamp->size * WRITE_NS_PER_BYTE;
}

static bool
has_stretches(const Reader *reader)
{
	return reader->marks != NULL && !reader->is_archive;
}

static void
start_file(Observer *observer, Reader *reader)
{
	Survey *survey = (Survey *) observer;

	survey->file = reader->task->file;
	survey->active =
		!is_passed_over(reader->file) &&
		(survey->setup.wants == NULL || survey->setup.wants(survey->setup.context, survey->file));
	survey->can_skip_blocks = true;
	survey->stretch = -1;
	survey->surroundings = 0;
	survey->stretches.length = survey->members.length = 0;
	extents_clear(&survey->pending);
	extents_clear(&survey->whole);
}

static void
add_member(Observer *observer, Reader *reader)
{
	Survey *survey = (Survey *) observer;
	const Walker *walker = reader->walker;
	const char *archive = walker->levels[0].path;
	const char *member = walker->path + strlen(archive) + 1;

	if (!survey->active)
		return;
	buffer_put_text(&survey->members, text_of(member));
	survey->surroundings += member_surroundings(&reader->duplicates, archive, member);
}

static void
close_stretch(Survey *survey)
{
	Text written;

	survey->scratch.length = 0;
	extents_write(&survey->pending, &survey->scratch);
	extents_clear(&survey->pending);
	written = buffer_text(&survey->scratch);
	if (survey->stretch >= 0)
	{
		buffer_put_number(&survey->stretches, survey->stretch);
		buffer_append(&survey->stretches, written.bytes, written.length);
	}
	extents_add_written(&survey->whole, &written);
}

static void
add_batch(Observer *observer, Reader *reader, Batch *batch)
{
	Survey *survey = (Survey *) observer;
	int64_t stretch =
		has_stretches(reader) ? reader->block / stretch_blocks(reader->walker->stamp.size) : -1;

	if (!survey->active)
		return;
	if (stretch != survey->stretch)
		close_stretch(survey);
	survey->stretch = stretch;
	if (survey->groups != NULL)
		groups_add_batch(survey->groups, batch);
	extents_add_batch(&survey->pending, batch);
}

static void
end_block(Observer *observer, Reader *reader)
{
	Survey *survey = (Survey *) observer;

	/* Whoever reads the block after a skipped one starts at its first line. */
	survey->can_skip_blocks &=
		has_stretches(reader) && (!reader->records->blocks.frame.dialect.quotes ||
								  (reader->marks[reader->block] & BLOCK_SIMPLE) != 0);
}

static void
end_file(Observer *observer, Reader *reader)
{
	Survey *survey = (Survey *) observer;
	const Walker *walker = reader->walker;
	Piece piece = {survey->setup.signature, walker->is_open ? walker->stamp : reader->file->stamp};

	if (!survey->active)
		return;
	close_stretch(survey);
	piece.is_proof =
		walker->is_open && !reader->had_system_fault &&
		piece.stamp.changed_ns + settling_time_ns(&piece.stamp) <= survey->setup.started_ns;
	piece.is_archive = reader->is_archive;
	piece.can_skip_blocks = survey->can_skip_blocks;
	for (int i = 0; i < STORED_COUNTERS; i++)
		piece.counts[i] = reader->tally.counts[i] - reader->counts_before[i];
	piece.surroundings = survey->surroundings;
	piece.members = buffer_text(&survey->members);
	piece.stretches = buffer_text(&survey->stretches);

	survey->scratch.length = survey->rest.length = survey->body.length = 0;
	extents_write(&survey->whole, &survey->scratch);
	piece.extents = buffer_text(&survey->scratch);
	if (survey->groups != NULL)
		groups_flush(survey->groups, &survey->rest);
	piece.groups = buffer_text(&survey->rest);
	piece_write(&piece, &survey->body);
	survey->setup.emit(survey->setup.context, survey->file, true, buffer_text(&survey->body));
}

/* The signature comes first, so that a piece of any other version is never believed. */
void
piece_write(const Piece *piece, ByteBuffer *out)
{
	buffer_append(out, &piece->signature, sizeof(uint64_t));
	buffer_append(out, &piece->stamp, sizeof(Stamp));
	buffer_put_number(out, piece->is_proof * IS_PROOF + piece->is_archive * IS_ARCHIVE +
							   piece->can_skip_blocks * CAN_SKIP_BLOCKS);
	for (int i = 0; i < STORED_COUNTERS; i++)
		buffer_put_number(out, piece->counts[i]);
	buffer_put_number(out, (int64_t) piece->surroundings);
	buffer_put_text(out, piece->members);
	buffer_put_text(out, piece->extents);
	buffer_put_text(out, piece->stretches);
	buffer_put_text(out, piece->groups);
}

Piece
piece_read(Text *input)
{
	Text fixed = text_slice(*input, 0, sizeof(uint64_t) + sizeof(Stamp));
	Piece piece = {0};
	int64_t flags;

	*input = text_from(*input, fixed.length);
	if (input->length == 0)
		return piece;
	memcpy(&piece.signature, fixed.bytes, sizeof(uint64_t));
	memcpy(&piece.stamp, fixed.bytes + sizeof(uint64_t), sizeof(Stamp));
	flags = take_number(input);
	piece.is_proof = (flags & IS_PROOF) != 0;
	piece.is_archive = (flags & IS_ARCHIVE) != 0;
	piece.can_skip_blocks = (flags & CAN_SKIP_BLOCKS) != 0;
	for (int i = 0; i < STORED_COUNTERS; i++)
		piece.counts[i] = take_number(input);
	piece.surroundings = take_number(input);
	piece.members = take_text(input);
	piece.extents = take_text(input);
	piece.stretches = take_text(input);
	piece.groups = take_text(input);
	return piece;
}

static void
emit_segment(void *context, int partition, Text segment)
{
	Survey *survey = context;

	survey->setup.emit(survey->setup.context, survey->file, false, segment);
}

Observer *
survey_create(Arena *arena, const Schema *schema, const SurveySetup *setup)
{
	Survey *survey = arena_zalloc(arena, sizeof(Survey));

	survey->observer = (Observer){.file_start = start_file,
								  .member = add_member,
								  .batch = add_batch,
								  .block_end = end_block,
								  .file_end = end_file};
	survey->setup = *setup;
	survey->stretches.arena = survey->members.arena = arena;
	survey->scratch.arena = survey->rest.arena = survey->body.arena = arena;
	extents_init(&survey->pending, schema->format);
	extents_init(&survey->whole, schema->format);
	if (setup->grouping != NULL)
		survey->groups = groups_create(arena, setup->grouping, (InputContext){schema},
									   setup->memory, emit_segment, survey);
	return &survey->observer;
}
