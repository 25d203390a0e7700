/* guess.c: what an unknown key was probably meant to be. Only a sure guess is ever acted on. */
#include "engine/settings/guess.h"

#include <ctype.h>
#include <pthread.h>
#include <string.h>

#include "engine/settings/keys.h"
#include "platform/base/text.h"

enum { SHORT_NAME = 7, MAX_NAME = 48, FAR = 99 };

/* Names from other sandboxes, and natural guesses; flattened as flatten() does. */
static const struct {
	const char *group; /* NULL: anywhere */
	const char *names;
	enum key_id meant;
} synonyms[] = {
	{"sandbox.network", "allow allowed allowlist whitelist domains hosts", KEY_ALLOWED_DOMAINS},
	{"sandbox.network", "deny denied denylist block blocked blocklist blacklist",
	 KEY_DENIED_DOMAINS},
	{"sandbox.filesystem", "allow write writable readwrite", KEY_ALLOW_WRITE},
	{"sandbox.filesystem", "deny denied hide hidden block blocked", KEY_DENY_READ},
	{"sandbox.filesystem", "readonly protect protected", KEY_DENY_WRITE},
	{"sandbox.credentials", "env vars variables environment", KEY_CREDENTIAL_VARIABLES},
	{"sandbox", "strict strictmode", KEY_ALLOW_UNSANDBOXED},
	{"permissions", "denied denylist disallow disallowed block blocked", KEY_DENY},
	{"permissions", "allowed allowlist allowedtools", KEY_ALLOW},
	{NULL, "allowedhosts allowhosts allowdomains", KEY_ALLOWED_DOMAINS},
	{NULL,
	 "deniedhosts denyhosts denydomains blockeddomains blockedhosts blockdomains "
	 "disalloweddomains",
	 KEY_DENIED_DOMAINS},
	{NULL,
	 "additionalwritepaths allowedwritepaths allowwritepaths writablepaths writepaths "
	 "writableroots allowedpaths",
	 KEY_ALLOW_WRITE},
	{NULL, "allowedreadpaths allowreadpaths readablepaths readpaths", KEY_ALLOW_READ},
	{NULL,
	 "deniedread deniedreadpaths denyreadpaths deniedpaths denypaths blockedpaths hiddenpaths "
	 "blockread readdeny",
	 KEY_DENY_READ},
	{NULL, "deniedwrite deniedwritepaths denywritepaths readonlypaths blockwrite writedeny",
	 KEY_DENY_WRITE},
};

static const char *flatten(struct arena *arena, const char *name, size_t length) {
	char *flat = arena_alloc(arena, length + 1);

	for (size_t i = 0, kept = 0; i < length; i++)
		if (name[i] != '_' && name[i] != '-' && name[i] != ' ')
			flat[kept++] = (char)tolower((unsigned char)name[i]);
	return flat;
}

static size_t least(size_t a, size_t b) {
	return a < b ? a : b;
}

/* Insertions, deletions, changes, and swaps of neighbours. */
static size_t distance(const char *a, const char *b) {
	size_t rows = strlen(a);
	size_t columns = strlen(b);
	size_t cost[MAX_NAME + 1][MAX_NAME + 1];

	if (rows > MAX_NAME || columns > MAX_NAME || rows > columns + 2 || columns > rows + 2)
		return FAR;
	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = i + j;
				continue;
			}
			cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
					   cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[rows][columns];
}

static struct key_guess guess_of(enum key_id id) {
	return (struct key_guess){keys[id].name, keys[id].flags & RESTRICTS};
}

/* A component of a key's name. A misplaced or misspelt group is found by these too. */
struct component {
	enum key_id key;
	size_t start, length;
	const char *flat;
	uint32_t letters;
};

static struct {
	struct arena arena;
	VEC(struct component) list;
} components;

static uint32_t letters_of(const char *flat) {
	uint32_t letters = 0;

	for (; *flat != '\0'; flat++)
		letters |= 1U << (*flat & 31);
	return letters;
}

/* A group is listed once for a run of keys: a later mention could never be the better guess. */
static void list_components(void) {
	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		const char *whole = keys[id].name;
		const char *before = id > 0 ? keys[id - 1].name : "";

		for (size_t start = 0, end = 0; whole[end] != '\0'; start = end + 1) {
			end = (size_t)(strchrnul(whole + start, '.') - whole);
			if (strncmp(whole, before, end + 1) == 0)
				continue;
			const char *flat = flatten(&components.arena, whole + start, end - start);

			vec_push(
				&components.arena, &components.list,
				(struct component){id, start, end - start, flat, letters_of(flat)});
		}
	}
}

static bool more_than_two(uint32_t letters) {
	letters &= letters - 1;
	return (letters & (letters - 1)) != 0;
}

static struct key_guess nearest(struct arena *arena, const char *group, const char *flat,
				unsigned excluded) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	size_t place = strlen(group) + (*group != '\0');
	uint32_t letters = letters_of(flat);
	struct key_guess best = {0};
	size_t best_score = FAR;

	pthread_once(&once, list_components);
	vec_each (part, &components.list) {
		const char *whole = keys[part->key].name;

		/* An edit brings one new letter at most, so most pairs need no measuring. */
		if (more_than_two(letters & ~part->letters) ||
		    more_than_two(part->letters & ~letters) || (keys[part->key].flags & excluded))
			continue;
		size_t edits = distance(flat, part->flat);
		size_t end = part->start + part->length;
		bool in_place = part->start == place && text_starts(whole, group);
		size_t tolerated = part->length < SHORT_NAME ? in_place : 2;
		size_t score = edits * 2 + !in_place;

		if (edits > tolerated || score >= best_score)
			continue;
		best_score = score;
		best = whole[end] == '.'
			       ? (struct key_guess){arena_strndup(arena, whole, end), true}
			       : guess_of(part->key);
		best.same_name = edits == 0;
	}
	return best;
}

struct key_guess key_guess(struct arena *arena, const char *group, const char *name,
			   unsigned excluded) {
	const char *dot = strrchr(name, '.');
	const char *leaf = dot != NULL ? dot + 1 : name;
	const char *flat = flatten(arena, leaf, strlen(leaf));

	/* As the agents' command lines call two of the keys. */
	if (text_among(flat, "disallowedtools deniedtools"))
		return (struct key_guess){keys[KEY_DENY].name, true, true};
	if (text_equal(flat, "permissionmode") && *group == '\0')
		return (struct key_guess){keys[KEY_DEFAULT_MODE].name, true, true};
	for (size_t i = 0; i < COUNT(synonyms); i++)
		if ((synonyms[i].group == NULL || text_equal(synonyms[i].group, group)) &&
		    text_among(flat, synonyms[i].names))
			return guess_of(synonyms[i].meant);

	struct key_guess best = nearest(arena, group, flat, excluded);
	/* Whatever it is, it was meant to take something away. */
	if (best.name == NULL && (*group != '\0' || dot != NULL))
		best.restricts = text_starts(flat, "deny") || text_starts(flat, "denied") ||
				 text_starts(flat, "block");
	return best;
}

bool is_slip_for(const char *typed, const char *name) {
	return distance(typed, name) == 1;
}

const char *tool_guess(struct arena *arena, const char *name) {
	static const char *const tools[] = {"Bash", "Read", "Edit", "WebFetch"};
	size_t length = strlen(name);

	for (size_t i = 0; i < COUNT(tools); i++)
		if (text_equal(name, tools[i]))
			return tools[i];
	/* In lower case, "head" and "exit" are commands and no slips. */
	size_t tolerated = isupper((unsigned char)name[0]) != 0;
	const char *flat = flatten(arena, name, length);
	for (size_t i = 0; i < COUNT(tools); i++)
		if (distance(flat, flatten(arena, tools[i], strlen(tools[i]))) <= tolerated)
			return tools[i];
	return NULL;
}
