#include <stdio.h>

#include "weigh.h"

double host_weight(int32_t index) { return index * 0.25; }

void host_note(double total) { printf("C was told %.2f\n", total); }

int main(void) { return weigh(6) == 3.75 ? 42 : 0; }
