/*
 * expressions.c
 *		Fuzzes the evaluator against one that takes a row at a time, in 128 bits.
 *
 * The input is read as a tree, and then as the values of its three columns.
 */
#include "targets.h"

#include "base/hash_slots.h"
#include "engine/evaluator.h"

#define COLUMNS 3
#define ROWS 300
#define CODES 16
#define DEEPEST 5

typedef struct Tree
{
	VecOp op;
	int64_t constant;
	Bucket bucket;
	struct Tree *parts[3];
} Tree;

typedef struct Rows
{
	Batch batch;
	int64_t values[COLUMNS][CODES];
	uint8_t codes[COLUMNS][ROWS];
	Coding codings[COLUMNS];
	unsigned coded; /* a bit for each column */
} Rows;

static const Column columns[COLUMNS] = {{0}, {1}, {2}};

static int64_t
take_value(Text *input)
{
	static const int64_t edges[] = {NULL_VALUE, 0, -1, INT32_MAX, INT32_MIN, 46341, -46341, 86400};
	unsigned byte = take_byte(input);

	return byte < 64 ? edges[byte % COUNT_OF(edges)] : (int64_t) byte - 150;
}

static Tree *
take_tree(Arena *arena, Text *input, int depth)
{
	static const VecOp ops[] = {
		EXPR_COLUMN, EXPR_CONSTANT, EXPR_COLUMN, EXPR_ADD,	   EXPR_SUBTRACT, EXPR_MULTIPLY,
		EXPR_DIVIDE, EXPR_MODULO,	EXPR_BUCKET, EXPR_COMPARE, EXPR_PAIRED,	  EXPR_GREATEST,
		EXPR_LEAST,	 EXPR_COALESCE, EXPR_CASE,	 EXPR_CASE,	   EXPR_CALL};
	Tree *tree = arena_zalloc(arena, sizeof(Tree));

	tree->op = ops[take_byte(input) % (depth < DEEPEST ? COUNT_OF(ops) : 2)];
	tree->constant = tree->op == EXPR_COLUMN ? take_byte(input) % COLUMNS : take_value(input);
	if (tree->op == EXPR_BUCKET)
	{
		tree->bucket = (Bucket){INT64_C(1) << 31, 3 + take_byte(input), 0, 1, -7};
		tree->bucket.period = take_byte(input) % 30;
	}
	for (int i = 0; tree->op > EXPR_CONSTANT && i < 3; i++)
		tree->parts[i] = take_tree(arena, input, depth + 1 + (i == 2));
	return tree;
}

/* A case tests whether its first part is positive. */
static const VecExpr *
build(Arena *arena, const Tree *tree)
{
	bool is_arithmetic = tree->op >= EXPR_ADD && tree->op <= EXPR_MODULO;
	VecExpr head = {tree->op, .limit = is_arithmetic ? INT32_MAX : 0,
					.may_fail = is_arithmetic || tree->op == EXPR_CALL};
	ByteBuffer filter = {arena};
	const VecExpr *parts[3];

	if (tree->op == EXPR_COLUMN)
		return vec_column(arena, &columns[tree->constant]);
	if (tree->op == EXPR_CONSTANT)
		return vec_constant(arena, VEC_INTEGERS, (Scalar){tree->constant});
	for (int i = 0; i < 3; i++)
		parts[i] = build(arena, tree->parts[i]);
	if (tree->op == EXPR_BUCKET || tree->op == EXPR_CALL)
		return vec_build(arena, head, parts, 1,
						 (Text){(const char *) &tree->bucket, sizeof(Bucket)});
	if (tree->op != EXPR_CASE)
		return vec_build(arena, head, parts, 2, NULL_TEXT);
	filter_add_values(&filter, &(Filter){.kind = FILTER_VALUES, .column = NO_COLUMN},
					  (int64_t[]){1}, 1);
	filter_set_operand(&filter, 0, parts[0]);
	parts[0] = vec_build(
		arena, (VecExpr){EXPR_TEST, .may_fail = parts[0]->may_fail, .columns = parts[0]->columns},
		NULL, 0, buffer_text(&filter));
	return vec_build(arena, head, parts, 3, NULL_TEXT);
}

static Wide
combine(const Tree *tree, Wide a, Wide b, bool *fails)
{
	*fails |= (tree->op == EXPR_DIVIDE || tree->op == EXPR_MODULO) && b == 0;
	switch (tree->op)
	{
		case EXPR_ADD:
			return a + b;
		case EXPR_SUBTRACT:
			return a - b;
		case EXPR_MULTIPLY:
			return a * b;
		case EXPR_DIVIDE:
			return b != 0 ? a / b : 0;
		case EXPR_MODULO:
			return b != 0 ? a % b : 0;
		case EXPR_COMPARE:
			return (a > b) - (a < b);
		case EXPR_GREATEST:
			return GREATER(a, b);
		case EXPR_LEAST:
			return LESSER(a, b);
		default:
			return a;
	}
}

static int64_t
expected_value(const Tree *tree, const Rows *rows, int row, bool *fails)
{
	int64_t a;
	int64_t b;
	Wide result;

	if (tree->op <= EXPR_CONSTANT)
		return tree->op == EXPR_CONSTANT ?
				   tree->constant :
				   rows->values[tree->constant][rows->codes[tree->constant][row]];
	a = expected_value(tree->parts[0], rows, row, fails);
	if (tree->op == EXPR_CASE)
		return expected_value(tree->parts[a > 0 ? 1 : 2], rows, row, fails);
	if (tree->op == EXPR_CALL)
	{
		*fails |= a == 0;
		return a == NULL_VALUE || a == 0 ? -1 : 1000 / a;
	}
	if (tree->op == EXPR_BUCKET)
	{
		result = ((Wide) a + tree->bucket.offset) / tree->bucket.width;
		return a == NULL_VALUE ?
				   a :
				   (int64_t) (tree->bucket.period > 0 ? result % tree->bucket.period : result) - 7;
	}
	if (tree->op == EXPR_COALESCE && a != NULL_VALUE)
		return a;
	b = expected_value(tree->parts[1], rows, row, fails);
	if (a == NULL_VALUE || b == NULL_VALUE)
		return tree->op >= EXPR_GREATEST ? GREATER(a, b) : NULL_VALUE;
	result = combine(tree, a, b, fails);
	*fails |= result != (int32_t) result;
	return (int32_t) result;
}

static void
load(Batch *batch, Vector *vector)
{
	Rows *rows = (Rows *) batch;
	int id = vector->column->id;

	for (int row = 0; row < batch->count; row++)
		vector->values[row] = rows->values[id][rows->codes[id][row]];
	if ((rows->coded >> id & 1) == 0)
		return;
	vector->coding = &rows->codings[id];
	vector->codes = rows->codes[id];
}

/* Returns false for an error. */
static bool
try_evaluate(Step *step, const uint8_t *mask, Values *result)
{
	static jmp_buf error;

	on_arithmetic_error = &error;
	if (setjmp(error) != 0)
		return false;
	*result = step_evaluate(step, mask);
	return true;
}

static void
run(Arena *arena, Text input)
{
	static const BatchOps ops = {.load = load};
	static const Schema schema = {.columns = {&columns[0], &columns[1], &columns[2]}};
	Tree *tree = take_tree(arena, &input, 0);
	Evaluator *evaluator = evaluator_create(arena);
	Step *step = step_create(evaluator, build(arena, tree), true);
	Rows *rows = arena_zalloc(arena, sizeof(Rows));

	batch_init(&rows->batch, arena, &schema, &ops);
	rows->coded = take_byte(&input);
	for (int id = 0; id < COLUMNS; id++)
	{
		for (int code = 0; code < CODES; code++)
			rows->values[id][code] = take_value(&input);
		rows->codings[id] =
			(Coding){coding_serial(), CODES, NO_CODE, 1, .values = rows->values[id]};
	}

	/* All rows that raise no error, several times over; then with one that does. */
	for (int round = 0; round < 4; round++)
	{
		int64_t expected[ROWS];
		uint8_t mask[ROWS];
		bool must_fail = false;
		Values result = {0};

		for (int row = 0; row < ROWS; row++)
		{
			bool fails = false;

			for (int id = 0; id < COLUMNS; id++)
				rows->codes[id][row] =
					hash_mix(hash_mix(round * COLUMNS + id + 1, round == 1 ? row / 40 : row), 0) >>
					60;
			expected[row] = expected_value(tree, rows, row, &fails);
			mask[row] = !fails || (round == 3 && !must_fail);
			must_fail |= fails && mask[row];
		}
		batch_start(&rows->batch, ROWS);
		evaluator_start(evaluator, &rows->batch);
		REQUIRE_EQUAL(try_evaluate(step, mask, &result), !must_fail);
		for (int row = 0; result.values != NULL && row < ROWS; row++)
			if (mask[row])
				REQUIRE_EQUAL(result.values[row], expected[row]);
	}
	on_arithmetic_error = NULL;
}

static void
invent(ByteBuffer *input)
{
	put_text(input, noise(input->arena, 2000));
}

const Target expressions_target = {"expressions", run, invent};
