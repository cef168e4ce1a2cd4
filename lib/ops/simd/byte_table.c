// SPDX-License-Identifier: MIT
#include "ops/simd/rows.h"

static struct byte_table trimmed(const uint8_t *entries, uint8_t flip)
{
	struct byte_table table = { .flip = flip, .lowest = INT8_MIN, .highest = INT8_MAX };

	while (table.lowest < table.highest &&
	       entries[(uint8_t)table.lowest ^ flip] == entries[(uint8_t)(table.lowest + 1) ^ flip])
		table.lowest++;
	while (table.lowest < table.highest && entries[(uint8_t)table.highest ^ flip] ==
						       entries[(uint8_t)(table.highest - 1) ^ flip])
		table.highest--;
	for (int i = 0; i <= table.highest - table.lowest; i++)
		table.entries[i] = entries[(uint8_t)(table.lowest + i) ^ flip];
	return table;
}

void byte_table_init(struct byte_table *table, const uint8_t entries[OP_TABLE_SIZE])
{
	const struct byte_table of_int8 = trimmed(entries, 0), of_uint8 = trimmed(entries, 0x80);

	*table = of_int8.highest - of_int8.lowest <= of_uint8.highest - of_uint8.lowest ? of_int8 :
											  of_uint8;
	table->addend = entries[0];
	table->only_adds = true;
	for (unsigned int i = 1; i < OP_TABLE_SIZE; i++)
		table->only_adds &= entries[i] == (uint8_t)(entries[0] + i);
}
