/*
 * lazy.h: calling a shared library that is loaded only by the runs that need it.
 *
 * LAZY_LIBRARY defines each listed function as a jump through a slot, so callers use the library's
 * own headers and names. A function missing from the list is a link error.
 */
#pragma once

#include "platform/base/error.h"

#if defined(__x86_64__)
#define LAZY_JUMP(slot) "endbr64\n jmp *" slot "(%rip)"
#elif defined(__aarch64__)
#define LAZY_JUMP(slot) "hint 34\n adrp x16, " slot "\n ldr x16, [x16, :lo12:" slot "]\n br x16"
#else
#error "Cordon supports x86-64 and arm64"
#endif

#define LAZY_DEFINE(name)                                                                          \
	__attribute__((used, visibility("hidden"))) void *lazy_##name;                             \
	__asm__(".pushsection .text\n .globl " #name "\n .hidden " #name "\n .type " #name         \
		", %function\n .p2align 4\n" #name                                                 \
		":\n" LAZY_JUMP("lazy_" #name) "\n .popsection");

#define LAZY_SLOT(name) {#name, &lazy_##name},

/* Defines bool loader(struct error *), which must succeed before any listed function is called. */
#define LAZY_LIBRARY(loader, file, FUNCTIONS)                                                      \
	FUNCTIONS(LAZY_DEFINE)                                                                     \
	bool loader(struct error *err) {                                                           \
		static const struct lazy_slot slots[] = {FUNCTIONS(LAZY_SLOT)};                    \
		return lazy_load(file, slots, COUNT(slots), err);                                  \
	}

struct lazy_slot {
	const char *name;
	void **address;
};

/* For telling a library's versions apart. */
bool lazy_has(const char *file, const char *name);
bool lazy_load(const char *file, const struct lazy_slot *slots, size_t count, struct error *err);
