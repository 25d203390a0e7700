/* watch.c: learning that a settings file may have changed, without polling. */
#include "engine/settings/watch.h"

#include "engine/settings/sources.h"
#include "engine/settings/trust_record.h"
#include "platform/base/path.h"

void settings_watch_update(struct directory_watch *watch, const struct settings *settings) {
	auto_arena struct arena arena = {0};
	strings files = strings_copy(&arena, &settings->hook_files);

	vec_push(&arena, &files, trust_file(&arena, &settings->places));
	vec_push(&arena, &files, MANAGED_DIRECTORY "/managed-settings.d/any.json");
	vec_each (source, &settings->sources) {
		if ((*source)->file != NULL) {
			vec_push(&arena, &files, (*source)->file);
			vec_push(&arena, &files, path_real(&arena, (*source)->file));
		}
	}
	directory_watch_aim(watch, &files);
	if (settings_stale(settings)) /* it changed while nothing watched */
		directory_watch_ring(watch);
}
