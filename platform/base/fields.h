/* fields.h: a buffer that holds strings, each with a NUL after it. */
#pragma once

#include <string.h>

#define buffer_each_field(field, buffer)                                                           \
	for (const char *field = (buffer)->data;                                                   \
	     field != NULL && field < (buffer)->data + (buffer)->length;                           \
	     field += strlen(field) + 1)
