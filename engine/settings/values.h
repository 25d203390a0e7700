/* values.h: forms of entry text that are checked outside the loader too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* PORT or PORT:INNER */
bool port_pair_parse(const char *text, uint16_t *outer, uint16_t *inner);
/* Unbracketed, with two colons or more. */
bool host_entry_is_ambiguous(const char *text);
