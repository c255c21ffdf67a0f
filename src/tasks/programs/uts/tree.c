#include "tasks/programs/uts/tree.h"

/* The newer interface costs more than the hash of one block does. */
#define OPENSSL_API_COMPAT 0x10100000L
#include <arpa/inet.h>
#include <math.h>
#include <openssl/sha.h>
#include <string.h>

enum { MOST_CHILDREN = 100 };

/* The message is `size` bytes and then the number, which leaves it within one block. */
static void hash(const unsigned char *bytes, size_t size, uint32_t number, unsigned char *digest)
{
    unsigned char block[SHA_CBLOCK] = {0};
    SHA_CTX context;
    number = htonl(number);
    memcpy(block, bytes, size);
    memcpy(block + size, &number, sizeof number);
    block[size + sizeof number] = 0x80;
    block[SHA_CBLOCK - 1] = (unsigned char)(8 * (size + sizeof number));
    SHA1_Init(&context);
    SHA1_Transform(&context, block);
    const uint32_t words[] = {htonl(context.h0), htonl(context.h1), htonl(context.h2),
                              htonl(context.h3), htonl(context.h4)};
    memcpy(digest, words, sizeof words);
}

static double mean_children(const tree_rules *rules, double depth)
{
    if (depth == 0)
        return rules->branching;
    switch ((int)rules->shape) {
    case SHAPE_LINEAR:
        return rules->branching * (1 - depth / rules->depth);
    case SHAPE_EXPONENTIAL:
        return rules->branching * pow(depth, -log(rules->branching) / log(rules->depth));
    case SHAPE_CYCLIC:
        return depth > 5 * rules->depth
                   ? 0
                   : pow(rules->branching, sin(2 * 3.141592653589793 * depth / rules->depth));
    default:
        return depth < rules->depth ? rules->branching : 0;
    }
}

static uint32_t count_children(const tree_rules *rules, const tree_node *node)
{
    uint32_t word;
    memcpy(&word, node->state + 16, sizeof word);
    double draw = (ntohl(word) & INT32_MAX) / 2147483648.0, count;
    if (rules->type == TREE_BINOMIAL && node->depth == 0)
        return (uint32_t)rules->branching;
    if (rules->type == TREE_BALANCED) {
        count = node->depth < rules->depth ? rules->branching : 0;
    } else if (rules->type == TREE_GEOMETRIC ||
               (rules->type == TREE_HYBRID && node->depth < rules->shift * rules->depth)) {
        double mean = mean_children(rules, node->depth);
        count = mean > 0 ? floor(log(1 - draw) / log(1 - 1 / (1 + mean))) : 0;
    } else {
        count = draw < rules->probability ? rules->count : 0;
    }
    return count > MOST_CHILDREN ? MOST_CHILDREN : count > 0 ? (uint32_t)count : 0;
}

tree_node tree_root(const tree_rules *rules)
{
    tree_node root = {0};
    hash((const unsigned char[16]){0}, 16, (uint32_t)(int64_t)rules->seed, root.state);
    root.end = count_children(rules, &root);
    return root;
}

void tree_child(const tree_rules *rules, const tree_node *parent, uint32_t number, tree_node *child)
{
    for (int times = (int)rules->granularity; times > 0; times--)
        hash(parent->state, sizeof parent->state, number, child->state);
    child->depth = parent->depth + 1;
    child->next = 0;
    child->end = count_children(rules, child);
}
