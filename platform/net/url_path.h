/* url_path.h: the path of a URL, and the ways in which servers may read it. */
#pragma once

#include "platform/base/arena.h"

/* As a browser sends it: dot segments resolved, "\" as "/", and one slash in front. */
const char *url_path_normalize(struct arena *arena, const char *path);
/* Without its percent escapes and doubled slashes. NULL for a bad escape, or if it is not UTF-8. */
char *url_path_decode(struct arena *arena, const char *path);
/* Whether servers differ in which resource a decoded path names. */
bool url_path_is_ambiguous(const char *decoded);
/* In lower case. into_ascii: also the few letters, such as U+017F, whose capital is in ASCII. */
char *url_path_fold(struct arena *arena, const char *decoded, bool into_ascii);
