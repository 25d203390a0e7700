/* watchdog.h: ending a call of init's that sleeps on a descriptor which the command shares. */
#pragma once

void watchdog_install(void);
/* From now until watchdog_disarm(), a call that sleeps is interrupted within a millisecond. */
void watchdog_arm(void);
void watchdog_disarm(void);
