/*
 * simd_values.h
 *		Choosing and adding up a batch's values.  Part of simd_loops.h.
 */

static TARGET int
list_marked(const uint8_t *marks, int count, uint32_t *rows)
{
	uint64_t masks[MAX_VECTOR_ROWS / 64];
	uint32_t *next = rows;

	for (int base = 0; base < count; base += 64)
		masks[base / 64] =
			match_byte(load_lanes((const char *) marks + base), 1) & bits_below(count, base);
	for (int base = 0; base < count; base += 64)
		next = write_offsets(next, base, masks[base / 64]);
	return (int) (next - rows);
}

/* Plain enough for the compiler to vectorize. */
static TARGET void
add_values(Stats *stats, const int64_t *values, int count)
{
	Stats total = *stats;
	uint64_t sum = total.sum;

	for (int i = 0; i < count; i++)
	{
		int64_t present = -(int64_t) (values[i] != NULL_VALUE);
		int64_t for_min = values[i] ^ ~present;

		total.count -= present;
		sum += values[i] & present;
		total.min = LESSER(total.min, for_min);
		total.max = GREATER(total.max, values[i]);
	}
	total.sum = (int64_t) sum;
	*stats = total;
}

static TARGET void
scatter_values(int64_t *base, const uint32_t *offsets, const int64_t *values, int count)
{
	uint32_t next = offsets[0];

	for (int i = 0; i < count; i++)
	{
		Stats *stats = (Stats *) (base + next);
		int64_t value = values[i];

		next = offsets[i + 1];
		if (value == NULL_VALUE)
			continue;
		stats->count++;
		stats->sum = (int64_t) ((uint64_t) stats->sum + value);

		/* A new extreme soon becomes rare, and then these cost no store. */
		if (RARELY(value < stats->min))
			stats->min = value;
		if (RARELY(value > stats->max))
			stats->max = value;
	}
}
