/* wire.c: the messages between Cordon and its init. */
#include "platform/linux/wire.h"

#include <string.h>
#include <sys/socket.h>

#include "platform/base/codec.h"
#include "platform/socket.h"

static size_t size_on_wire(const struct wire_message *message) {
	if (message->kind == WIRE_EVENT)
		return offsetof(struct wire_message, event.path) + strlen(message->event.path) + 1;
	return offsetof(struct wire_message, error) +
	       (message->kind == WIRE_FAILED ? sizeof(message->error) : 0);
}

bool wire_send(int channel, const struct wire_message *message) {
	return channel_send(channel, message, size_on_wire(message), message->fds,
			    message->fd_count);
}

bool wire_send_event(int channel, const struct sandbox_event *event) {
	struct wire_message message = {.kind = WIRE_EVENT, .event = *event};

	if (event->kind == SANDBOX_SOCKETS) {
		message.fd_count = COUNT(event->sockets);
		memcpy(message.fds, event->sockets, sizeof(event->sockets));
	}
	return wire_send(channel, &message);
}

int wire_receive(int channel, struct wire_message *message, bool wait) {
	int passed[WIRE_MAX_FDS];
	ssize_t size =
		channel_receive(channel, message, sizeof(*message), passed, COUNT(passed), wait);

	if (size <= 0)
		return size < 0 && errno == EAGAIN ? -1 : 0;
	for (size_t i = 0, next = 0; i < message->fd_count; i++)
		if (message->fds[i] >= 0)
			message->fds[i] = passed[next++];
	return 1;
}

struct packed_plan {
	struct plan *plan;
	struct layout *layout;
};

/* The layout stands in for the plan's rules. */
static void code_plan(struct codec *codec, void *value) {
	struct plan *plan = ((struct packed_plan *)value)->plan;
	struct layout *layout = ((struct packed_plan *)value)->layout;

	code_bytes(codec, &plan->switches, sizeof(plan->switches));
	code_strings(codec, &plan->argv);
	code_strings(codec, &plan->environment);
	code_string(codec, &plan->directory);
	code_strings(codec, &plan->unix_sockets);
	code_vector(codec, &layout->mounts);
	vec_each (mount, &layout->mounts) {
		code_string(codec, &mount->path);
		code_block(codec, &mount->content, mount->content_size);
	}
	code_vector(codec, &layout->followed);
	vec_each (mount, &layout->followed)
		code_string(codec, &mount->path);
	code_vector(codec, &layout->pins);
	vec_each (pin, &layout->pins)
		code_string(codec, &pin->path);
	code_string(codec, &layout->stage.work);
	code_string(codec, &layout->stage.directory);
	code_strings(codec, &layout->stage.foreign);
	code_vector(codec, &layout->stage.substitutes);
	vec_each (substitute, &layout->stage.substitutes) {
		code_string(codec, &substitute->path);
		code_string(codec, &substitute->file);
	}
	code_strings(codec, &layout->quarantine);
	code_strings(codec, &layout->quarantine_later);
	code_vector(codec, &layout->blanks);
	vec_each (blank, &layout->blanks)
		code_string(codec, &blank->path);
	code_vector(codec, &layout->receipts);
	vec_each (receipt, &layout->receipts) {
		code_string(codec, &receipt->path);
		code_string(codec, &receipt->file);
	}
}

int wire_pack_plan(const struct plan *plan, const struct layout *layout) {
	return codec_pack(code_plan,
			  &(struct packed_plan){(struct plan *)plan, (struct layout *)layout});
}

bool wire_unpack_plan(struct arena *arena, int fd, struct plan *plan, struct layout *layout) {
	layout->switches = &plan->switches;
	return codec_unpack(arena, fd, code_plan, &(struct packed_plan){plan, layout});
}
