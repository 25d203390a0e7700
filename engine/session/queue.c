/* queue.c: a session's waiting prompts, and answering them. */
#include "engine/session/queue.h"

#include <string.h>

#include "engine/policy/requests.h"
#include "engine/session/target.h"
#include "platform/base/clock.h"
#include "platform/base/watch.h"

enum { MAX_EXPIRIES = 3, MAX_WAITERS = 4096 };

static void send_answer(struct session_command *command, uint64_t id, enum answer answer) {
	link_send(command->link, &(struct message){MESSAGE_ANSWER, .id = id, .answer = answer});
}

static void on_expiry(void *context) {
	const struct session_prompt *prompt = context;

	session_answer(prompt->session, prompt->id, ANSWER_NONE);
}

static void start_clock(const struct session *session) {
	struct session_prompt *first = TAILQ_FIRST(&session->prompts);

	if (first == NULL || first->expiry != NULL || first->question.expires_ms == 0)
		return;
	first->expiry = alarm_open(session->loop, on_expiry, first);
	alarm_set(first->expiry, first->question.expires_ms);
}

static void close_prompt(struct session *session, struct session_prompt *prompt) {
	TAILQ_REMOVE(&session->prompts, prompt, entry);
	session->prompt_count--;
	session->hooks.prompt_closed(session->hooks.context, prompt);
	start_clock(session);
	alarm_close(&prompt->expiry);

	arena_free(&prompt->arena);
	free(prompt);
}

static struct session_prompt *prompt_about(const struct session *session, const char *host) {
	struct session_prompt *prompt;

	TAILQ_FOREACH (prompt, &session->prompts, entry)
		if (question_is_about(&prompt->question, host))
			return prompt;
	return NULL;
}

struct session_prompt *session_find_prompt(const struct session *session, uint64_t prompt_id) {
	struct session_prompt *prompt;

	TAILQ_FOREACH (prompt, &session->prompts, entry)
		if (prompt->id == prompt_id)
			break;
	return prompt;
}

/* To a host's question Yes grants nothing by itself, so a port that was not shown is asked anew. */
static void settle(struct session *session, struct session_prompt *prompt, enum answer answer) {
	if (prompt->question.kind == QUESTION_HOST && answer_without_rule(answer) == ANSWER_NO)
		declines_add(&session->declines, prompt->question.host);
	vec_each (waiter, &prompt->waiters)
		send_answer(waiter->command, waiter->id,
			    answer == ANSWER_ONCE && waiter->port != prompt->question.port
				    ? ANSWER_YES
				    : answer);
	close_prompt(session, prompt);
}

static void settle_covered(struct session *session, const char *entry, enum answer answer) {
	for (struct session_prompt *prompt = TAILQ_FIRST(&session->prompts), *next; prompt != NULL;
	     prompt = next) {
		next = TAILQ_NEXT(prompt, entry);
		if (target_covers(entry, &prompt->question))
			settle(session, prompt, answer);
	}
}

/* An answer that the question does not offer becomes the nearest that allows no more. */
static enum answer as_offered(const struct question *question, enum answer answer) {
	if (answer == ANSWER_READS && !question->can_limit)
		return ANSWER_NO;
	if (question->kind == QUESTION_HOST)
		return answer;
	if (answer == ANSWER_ONCE)
		return ANSWER_YES;
	return answer == ANSWER_NEVER ? ANSWER_NO : answer;
}

void session_answer_for(struct session *session, uint64_t prompt_id, enum answer answer,
			const char *entry) {
	auto_arena struct arena arena = {0};
	struct session_prompt *prompt = session_find_prompt(session, prompt_id);

	if (prompt == NULL)
		return;
	entry = prompt->question.kind == QUESTION_HOST
			? arena_strdup(&arena, entry ?: prompt->question.host)
			: NULL;
	prompt->answer = answer = as_offered(&prompt->question, answer);
	session->expiries = answer == ANSWER_NONE ? session->expiries + 1 : 0;
	if (entry != NULL && answer == ANSWER_READS)
		session_grant(session, &session->state.read_only, entry);
	else if (entry != NULL && answer >= ANSWER_YES)
		session_grant(session, &session->state.approved, entry);
	settle(session, prompt, answer);
	if (entry != NULL) /* only the prompt's own commands save a rule */
		settle_covered(session, entry, answer_without_rule(answer));
}

void session_answer(struct session *session, uint64_t prompt_id, enum answer answer) {
	session_answer_for(session, prompt_id, answer, NULL);
}

static bool is_decided(const struct session *session, const struct settings *settings,
		       const struct question *question) {
	auto_arena struct arena arena = {0};
	struct host_grants grants = session_grants(session);
	struct request_summary request = {question->method, question->path,
					  question->writes ? TRAIT_DISGUISED : 0};
	struct host host;

	if ((question->kind != QUESTION_HOST && question->kind != QUESTION_REQUEST) ||
	    !host_parse(&host, question->host, strlen(question->host)))
		return false;

	struct verdict verdict = hosts_judge(settings, &grants, &host, question->port);

	if (question->kind == QUESTION_REQUEST && question->method[0] != '\0')
		verdict = requests_judge(&arena, settings, verdict, &host, question->port, &request)
				  .verdict;
	return verdict.decision != ASK && verdict.entry != NULL;
}

static void rejudge(struct session *session, struct session_prompt *prompt) {
	if (prompt->question.kind == QUESTION_HOST) {
		settle(session, prompt, ANSWER_YES); /* which 0.1.0 understands too */
		return;
	}
	vec_each (waiter, &prompt->waiters)
		link_send(waiter->command->link,
			  &(struct message){MESSAGE_REJUDGE, .id = waiter->id});
	close_prompt(session, prompt);
}

void session_rejudge(struct session *session, const struct settings *settings) {
	for (struct session_prompt *prompt = TAILQ_FIRST(&session->prompts), *next; prompt != NULL;
	     prompt = next) {
		next = TAILQ_NEXT(prompt, entry);
		if (is_decided(session, settings, &prompt->question))
			rejudge(session, prompt);
	}
}

void session_note_input(struct session *session) {
	const struct session_prompt *first = TAILQ_FIRST(&session->prompts);

	session->expiries = 0;
	if (first != NULL && first->expiry != NULL)
		alarm_cancel(first->expiry);
}

/* waiting is the open prompt about the same thing, or NULL. */
static bool can_show(const struct session *session, const struct question *question,
		     const struct session_prompt *waiting) {
	if (question->expires_ms > 0 && session->expiries >= MAX_EXPIRIES)
		return false;
	return waiting != NULL ? waiting->waiters.count < MAX_WAITERS
			       : session->prompt_count < MAX_SESSION_PROMPTS;
}

static void open_prompt(struct session_command *command, uint64_t id,
			const struct question *question) {
	struct session *session = command->session;
	struct session_prompt *prompt = xcalloc(1, sizeof(*prompt));

	*prompt = (struct session_prompt){.id = ++session->last_prompt_id,
					  .pid = command->pid,
					  .opened_ms = now_ms(),
					  .session = session};
	prompt->question = question_copy(&prompt->arena, question);
	vec_push(&prompt->arena, &prompt->waiters,
		 (struct prompt_waiter){command, id, question->port});
	TAILQ_INSERT_TAIL(&session->prompts, prompt, entry);
	session->prompt_count++;
	start_clock(session);
	session->hooks.prompt_opened(session->hooks.context, prompt);
}

/* A command that knows only names would ask again at once if a wider approval answered it. */
static bool is_approved(const strings *approvals, const struct question *question) {
	vec_each (approval, approvals)
		if (question->can_narrow ? target_covers(*approval, question)
					 : question_is_about(question, *approval))
			return true;
	return false;
}

void queue_take_question(struct session_command *command, uint64_t id,
			 const struct question *question) {
	struct session *session = command->session;
	const char *host = question->kind == QUESTION_HOST ? question->host : NULL;
	struct session_prompt *waiting = prompt_about(session, host);

	if (is_approved(&session->state.approved, question))
		send_answer(command, id, ANSWER_YES);
	else if (is_approved(&session->state.read_only, question))
		send_answer(command, id, ANSWER_READS);
	else if (host != NULL && declines_hold(&session->declines, host))
		send_answer(command, id, ANSWER_NO);
	else if (!can_show(session, question, waiting))
		send_answer(command, id, ANSWER_NONE);
	else if (waiting != NULL)
		vec_push(&waiting->arena, &waiting->waiters,
			 (struct prompt_waiter){command, id, question->port});
	else
		open_prompt(command, id, question);
}

void session_approve_host(struct session *session, const char *entry) {
	session_grant(session, &session->state.approved, entry);
	settle_covered(session, entry, ANSWER_YES);
}

void queue_forget(const struct session_command *command) {
	struct session *session = command->session;

	for (struct session_prompt *prompt = TAILQ_FIRST(&session->prompts), *next; prompt != NULL;
	     prompt = next) {
		size_t kept = 0;

		next = TAILQ_NEXT(prompt, entry);
		vec_each (waiter, &prompt->waiters)
			if (waiter->command != command)
				prompt->waiters.items[kept++] = *waiter;
		prompt->waiters.count = kept;
		if (kept == 0)
			close_prompt(session, prompt);
	}
}
