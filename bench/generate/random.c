/*
 * random.c
 *	  Seeded random values.
 */
#include "generate.h"

static uint64_t state;

void
reseed(uint64_t seed)
{
	state = seed;
	state = random_bits();
}

/* SplitMix64. */
uint64_t
random_bits(void)
{
	uint64_t bits = (state += 0x9e3779b97f4a7c15);

	bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
	return bits ^ (bits >> 31);
}

double
uniform(void)
{
	return (random_bits() >> 11) * 0x1p-53;
}

/* Logistic, scaled to variance 1: near enough, and its long tails make each year's extremes differ.
 */
double
normal(void)
{
	double u = uniform() + 0x1p-54;

	return 0.5513 * log(u / (1 - u + 0x1p-54));
}

int
between(int low, int high)
{
	return low + (int) (uniform() * (high - low + 1));
}

bool
chance(double probability)
{
	return uniform() < probability;
}

/* A pronounceable word, with roughly the letter frequencies of English. */
void
invent_word(char *word, int letters)
{
	static const char vowels[] = "eeeeeaaaoooiiiuy";
	static const char consonants[] = "tttttnnnnsssshhhrrrrdddllcccmmwfggppbvk";
	bool vowel = chance(0.3);

	for (int i = 0; i < letters; i++)
	{
		word[i] = vowel ? vowels[between(0, sizeof(vowels) - 2)] :
						  consonants[between(0, sizeof(consonants) - 2)];
		vowel = chance(vowel ? 0.12 : 0.7);
	}
	word[letters] = '\0';
}
