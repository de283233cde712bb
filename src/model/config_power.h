/* config_power.h - reads "power". */
#ifndef GPUREAP_MODEL_CONFIG_POWER_H
#define GPUREAP_MODEL_CONFIG_POWER_H

#include "model/keys.h"

int config_read_power(struct config *c, const yaml_node_t *node);

#endif
