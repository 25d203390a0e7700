/*
 * monitor.c: whatever a worker sends, it gets no host and no secret that the policy refuses.
 *
 * Each line of the input is a step: one letter, then its argument.
 */
#include "platform/base/fd.h"
#include "tests/fuzz/parent.h"

enum { CLIENTS = 4 };

static struct {
	const struct request *request; /* being served */
	bool has_secret_host[CLIENTS];
	bool dialled_secret_host;
	unsigned answers;
} seen;

static void on_send(UNUSED void *context, const struct reply *reply, int fd) {
	require(memchr(reply->text, '\0', sizeof(reply->text)) != NULL);
	require(fd < 0 || reply->outcome == OUTCOME_ALLOWED);
	if (fd >= 0 && reply->id < CLIENTS)
		seen.has_secret_host[reply->id] = seen.dialled_secret_host;
	fd_close(&fd);
}

static void on_answer(UNUSED void *context, const struct reply *reply, int fd) {
	auto_buffer struct buffer file = {0};
	uint64_t id = seen.request->id;

	seen.answers++;
	require(fd < 0 || fd_read_all(fd, &file, 1 << 20));
	fd_close(&fd);

	bool privileged =
		memmem(buffer_text(&file), file.length, SECRET, strlen(SECRET)) != NULL ||
		(seen.request->kind == REQUEST_SIGNATURE && reply->outcome == OUTCOME_ALLOWED);
	require(!privileged || id >= CLIENTS || seen.has_secret_host[id]);
	require(memmem(buffer_text(&file), file.length, AWS_SECRET, strlen(AWS_SECRET)) == NULL);
}

/* Returns false for a request that would end the worker. */
static bool send_request(struct monitor *monitor, const struct request *request, size_t size) {
	unsigned before = seen.answers;

	seen.request = request;
	bool good = monitor_take_request(monitor, request, size) == NULL;
	bool waits = good && ((request->kind >= REQUEST_LOOKUP && request->kind <= REQUEST_SPOOL) ||
			      request->kind == REQUEST_ROOTS);

	require(seen.answers == before + waits);
	if (good && request->kind == REQUEST_CLOSE && request->id < CLIENTS)
		seen.has_secret_host[request->id] = false;
	return good;
}

/* A request is four digits (id, number, port, flag) and its text, after a letter for its kind. */
static bool take_step(struct monitor *monitor, const uint8_t *line, size_t length) {
	static const uint16_t ports[] = {0, 443, CUSTOM_PORT, PUBLISHED_PORT};
	struct request request = {0};

	if (line[0] == '!') { /* the bytes themselves */
		memcpy(&request, line + 1,
		       length - 1 < sizeof(request) ? length - 1 : sizeof(request));
		return send_request(monitor, &request, sizeof(request) - (length == 1));
	}
	if (line[0] >= 'a' && length >= 5) {
		request = (struct request){line[1] % CLIENTS, .kind = line[0] - 'a',
					   .number = line[2] % 8, .port = ports[line[3] % 4],
					   .flag = line[4] % 2};
		memcpy(request.text, line + 5,
		       length - 5 < sizeof(request.text) ? length - 5 : sizeof(request.text));
		return send_request(monitor, &request, sizeof(request));
	}
	if (line[0] == 'D' || line[0] == 'F')
		fd_close(&(int){end_dial(line[0] == 'D', &seen.dialled_secret_host)});
	else if (line[0] == 'P')
		change_policy(monitor, line[length - 1]);
	else if (line[0] == 'S')
		monitor_supply_sockets(monitor, (int[]){-1, -1});
	else if (line[0] == 'R')
		monitor_reset(monitor, is_any, NULL);
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	struct monitor *monitor = create_monitor(on_send, on_answer);
	int descriptors = count_descriptors();

	memset(&seen, 0, sizeof(seen));
	for (size_t at = 0, length; at < size; at += length + 1) {
		length = fuzz_span(data + at, size - at, '\n');
		if (length > 0 && !take_step(monitor, data + at, length))
			break;
	}
	monitor_destroy(monitor);
	require(end_dial(true, &(bool){0}) < 0 && count_descriptors() == descriptors);
	return 0;
}
