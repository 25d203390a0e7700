/* interfaces.h: this machine's network interfaces. */
#pragma once

#include <stdbool.h>

/* False only if no address has come or gone since the last call. Far cheaper than listing them. */
bool interfaces_may_have_changed(void);
