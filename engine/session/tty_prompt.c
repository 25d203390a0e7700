/* tty_prompt.c: a question on a plain terminal. */
#include "engine/session/tty_prompt.h"

#include "engine/session/prompt.h"
#include "engine/session/prompt_input.h"
#include "platform/base/error.h"
#include "platform/base/fd.h"
#include "platform/base/watch.h"
#include "platform/signals.h"
#include "platform/terminal.h"

struct tty_prompt {
	struct arena arena;
	int fd;
	struct terminal_loan loan;
	struct prompt_text text;
	struct prompt_input input;
	struct watch *watch;
	struct alarm *expiry;
	bool settled;
	void (*answered)(void *, enum answer);
	void *context;
};

static void draw_choice(const struct tty_prompt *prompt) {
	auto_free char *line = xprintf("\r  Choice [%c]: ",
				       prompt->text.options.items[prompt->input.selected].label[0]);

	fd_write_text(prompt->fd, line);
}

static void draw(const struct tty_prompt *prompt) {
	auto_buffer struct buffer out = {0};
	bool styled = colour_wanted(prompt->fd);

	/* The command may have left the text concealed, or in another character set. */
	buffer_printf(&out, "\a%s\ncordon: %s%s\n", styled ? "\030\033(B\017\033[0;1m" : "",
		      prompt->text.title, styled ? "\033[m" : "");
	vec_each (line, &prompt->text.lines)
		buffer_printf(&out, "  %s\n", *line);
	buffer_printf(&out, "  %s\n", prompt->text.question);
	vec_each (option, &prompt->text.options)
		buffer_printf(&out, "    %s\n", option->label);
	vec_each (shortcut, &prompt->text.shortcuts)
		buffer_printf(&out, "    %s", shortcut->label);
	if (prompt->text.shortcuts.count > 0)
		buffer_add_byte(&out, '\n');
	fd_write_text(prompt->fd, out.data);
	draw_choice(prompt);
}

static void settle(void *context, enum answer answer) {
	static const char *const echoes[] = {
		[ANSWER_NONE] = "No\n",	    [ANSWER_NO] = "No\n",
		[ANSWER_NEVER] = "Never\n", [ANSWER_READS] = "Reads only\n",
		[ANSWER_ONCE] = "Once\n",   [ANSWER_YES] = "Yes\n",
		[ANSWER_ALWAYS] = "Yes\n",  [ANSWER_ALWAYS_PREFIX] = "Yes\n"};
	struct tty_prompt *prompt = context;

	prompt->settled = true;
	fd_write_text(prompt->fd, echoes[answer]);
	prompt->answered(prompt->context, answer);
}

static void on_expiry(void *context) {
	settle(context, ANSWER_NONE);
}

static void on_input(void *context, UNUSED int events) {
	struct tty_prompt *prompt = context;
	char bytes[4096];
	ssize_t size = read(prompt->fd, bytes, sizeof(bytes));
	size_t before = prompt->input.selected;

	if (size == 0 || (size < 0 && errno != EAGAIN)) {
		settle(prompt, ANSWER_NO);
	} else if (size > 0) {
		alarm_cancel(prompt->expiry);
		prompt_input_feed(&prompt->input, bytes, (size_t)size);
		if (prompt->input.selected != before)
			draw_choice(prompt);
	}
}

struct tty_prompt *tty_prompt_open(uv_loop_t *loop, int fd, const struct question *question,
				   void (*answered)(void *, enum answer), void *context) {
	struct tty_prompt *prompt = xcalloc(1, sizeof(*prompt));
	bool shared;

	*prompt = (struct tty_prompt){
		.fd = terminal_reopen(fd, &shared), .answered = answered, .context = context};
	prompt->text = prompt_text(&prompt->arena, question);
	prompt->watch = watch_open(loop, prompt->fd, on_input, prompt);
	fd_set_blocking(prompt->fd, shared);
	prompt->expiry = alarm_open(loop, on_expiry, prompt);
	if (question->expires_ms > 0)
		alarm_set(prompt->expiry, question->expires_ms);
	terminal_take(&prompt->loan, prompt->fd, TERMINAL_KEYS);
	prompt_input_start(&prompt->input, loop, &prompt->text, settle, prompt);
	draw(prompt);
	return prompt;
}

void tty_prompt_close(struct tty_prompt **owner) {
	struct tty_prompt *prompt = *owner;

	if (prompt == NULL)
		return;
	*owner = NULL;
	if (!prompt->settled)
		fd_write_text(prompt->fd, "(withdrawn)\n");
	terminal_give_back(&prompt->loan, prompt->fd);
	prompt_input_stop(&prompt->input);
	alarm_close(&prompt->expiry);
	watch_close(&prompt->watch);
	fd_close(&prompt->fd);
	arena_free(&prompt->arena);
	free(prompt);
}

struct waiting {
	int signals, received;
	bool done;
	enum answer answer;
	struct tty_prompt *prompt;
};

static void on_signal(void *context, UNUSED int events) {
	struct waiting *waiting = context;

	waiting->received = signals_next(waiting->signals, NULL);
}

void tty_prompt_wait(uv_loop_t *loop, const bool *done, struct tty_prompt **prompt) {
	sigset_t before;

	sigprocmask(SIG_BLOCK, NULL, &before);
	struct waiting waiting = {
		.signals = signals_open((int[]){SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0})};
	struct watch *watch = watch_open(loop, waiting.signals, on_signal, &waiting);
	while (!*done && waiting.received == 0)
		loop_step(loop);
	watch_close(&watch);
	close(waiting.signals);
	tty_prompt_close(prompt);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (waiting.received != 0) {
		raise(waiting.received);
		_exit(128 + waiting.received);
	}
}

static void on_answer(void *context, enum answer answer) {
	struct waiting *waiting = context;

	waiting->done = true;
	waiting->answer = answer;
	tty_prompt_close(&waiting->prompt);
}

enum answer tty_prompt_ask(uv_loop_t *loop, const struct question *question) {
	struct waiting waiting = {0};
	int fd = terminal_find();

	if (fd < 0 || !terminal_is_foreground(fd))
		return ANSWER_NONE;
	waiting.prompt = tty_prompt_open(loop, fd, question, on_answer, &waiting);
	tty_prompt_wait(loop, &waiting.done, &waiting.prompt);
	return waiting.answer;
}
