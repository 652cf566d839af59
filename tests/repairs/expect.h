#pragma once
#include <stdexcept>
#include <string>

#define EXPECT(...)                                                                                \
    do {                                                                                           \
        if (!(__VA_ARGS__))                                                                        \
            throw std::logic_error(__FILE__ ": " #__VA_ARGS__);                                    \
    } while (0)

template <typename Error, typename Step> bool throws(const char *words, Step step)
{
    try {
        step();
    } catch (const Error &error) {
        return std::string(error.what()).find(words) != std::string::npos;
    }
    return false;
}
