#include "compat/smi/derived.h"

Value smi_count_gpus(const SmiRow *row, Value unused, unsigned which)
{
    (void)unused, (void)which;
    return value_number((double)row->gpu_count);
}

/* Only the pending mode tells a GPU without MIG from one that has it off. */
Value smi_mig_mode(const SmiRow *row, Value pending, unsigned unused)
{
    (void)unused;
    return value_known(pending) ? row->gpu->mig_enabled : pending;
}

Value smi_bus_id_part(const SmiRow *row, Value bus_id, unsigned place)
{
    (void)row;
    const char *part = value_text_or(bus_id, NULL);
    for (; part && place; place--)
        part = text_after(part, ":");
    return part ? value_number((double)strtoul(part, NULL, 16)) : value_unknown(VALUE_STALE);
}

Value smi_has_bit(const SmiRow *row, Value bits, unsigned bit)
{
    (void)row;
    return value_known(bits) ? value_number(((uint64_t)bits.number & bit) != 0) : bits;
}

/* Drivers before 565 name no action through NVML, but refuse readings until the reset. */
Value smi_needs(const SmiRow *row, Value action, unsigned wanted)
{
    if (wanted == RECOVERY_RESET && value_int(row->gpu->reported_fault) == FAULT_RESET_REQUIRED)
        return value_number(true);
    return value_known(action) ? value_number(action.number == wanted) : action;
}

/* A GPU that counts no errors still gives zeros for some kinds of them. */
Value smi_with_ecc(const SmiRow *row, Value value, unsigned unused)
{
    (void)unused;
    return value_known(row->gpu->ecc_uncorrected_count) ? value : row->gpu->ecc_uncorrected_count;
}

static Value difference(Value total, Value used)
{
    if (!value_known(total) || !value_known(used))
        return value_known(total) ? used : total;
    return value_number(total.number - used.number);
}

Value smi_unused(const SmiRow *row, Value total, unsigned used_offset)
{
    return difference(total, metric_get(&gpu_scope.metrics[used_offset / sizeof(Value)], row->gpu));
}

Value smi_unused_bar1_of_mig(const SmiRow *row, Value total, unsigned unused)
{
    (void)unused;
    return difference(total, row->mig->bar1_used_bytes);
}
