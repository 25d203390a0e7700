/* shell.c: any text can be lexed, and quoted into one word that comes back as it was. */
#include "engine/shell/script.h"
#include "platform/base/text.h"
#include "tests/fuzz/fuzz.h"

static void check_words(const words *list) {
	vec_each (word, list) {
		require(word->raw != NULL && word->text != NULL);
		vec_each (part, &word->parts)
			require(part->text != NULL);
	}
}

static void check_quoting(struct arena *arena, const char *text) {
	struct script script =
		script_parse(arena, arena_printf(arena, "echo %s", shell_quote(arena, text)));

	require(script.parsed && script.commands.count == 1);
	const words *list = &script.commands.items[0].words;
	require(list->count == 2 && text_equal(list->items[1].text, text));
	require(!list->items[1].expands && !list->items[1].globs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	auto_arena struct arena arena = {0};
	const char *text = fuzz_text(&arena, data, size);
	struct script script = script_parse(&arena, text);

	vec_each (command, &script.commands) {
		require(command->subshell == 0 || command->subshell < script.parent_shells.count);
		check_words(&command->assignments);
		check_words(&command->words);
	}
	check_quoting(&arena, text);
	return 0;
}
