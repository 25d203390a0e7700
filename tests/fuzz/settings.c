/* settings.c: any bytes load as a settings file, an srt file or a .env file, and can be shown. */
#include "engine/settings/settings.h"

#include "engine/settings/describe.h"
#include "engine/settings/srt.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "tests/fuzz/fuzz.h"

static void check_loading(struct arena *arena, const struct settings_options *options) {
	struct error err;
	auto_settings struct settings *settings = settings_load(options, NULL, &err);

	require(settings != NULL);
	vec_each (notice, &settings->notices)
		require(notice_text_with_cure(arena, notice) != NULL);
	for (enum key_id key = 0; key < KEY_COUNT; key++)
		for (const struct entry *entry = settings->first[key]; entry != NULL;
		     entry = entry->next)
			require(entry_origin(arena, settings, entry, " ") != NULL);

	auto_json cJSON *effective = settings_json(settings);
	require(cJSON_IsObject(effective));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	auto_arena struct arena arena = {0};
	auto_close int fd = open("input", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	const char *file = path_real(&arena, "/proc/self/cwd/input");
	strings files = {0};

	require(fd_write(fd, data, size) && ftruncate(fd, (off_t)size) == 0);
	vec_push(&arena, &files, file);
	check_loading(&arena, &(struct settings_options){.flag_settings = files});
	check_loading(&arena, &(struct settings_options){.flag_settings = files,
							 .dialect = true ? &srt_dialect : NULL});
	check_loading(&arena, &(struct settings_options){.env_file = file});
	return 0;
}
