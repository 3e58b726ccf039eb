#include <stdint.h>
#include <stdlib.h>

struct ring { uint32_t head, tail, slots[2]; };
struct note { uint32_t kind, text; };

static struct { uint32_t ready; struct note *last; } board;

static inline void publish(uint32_t *index, uint32_t value)
{
    __atomic_store_n(index, value, ORDER);
}

static inline void ring_put(struct ring *ring, uint32_t item)
{
    *(volatile uint32_t *)&ring->slots[0] = item;
    publish(&ring->tail, 1);
}

static inline uint32_t ring_get(struct ring *ring)
{
    if (!__atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE))
        return 7;
    return *(volatile uint32_t *)&ring->slots[0];
}

static inline void post(uint32_t text)
{
    struct note *note = malloc(sizeof *note);
    note->text = text;
    __atomic_store_n(&board.last, note, __ATOMIC_SEQ_CST);
    free(note);
}

static inline uint32_t look(void)
{
    struct note *note = __atomic_load_n(&board.last, __ATOMIC_SEQ_CST);
    return note ? note->text : 0;
}
