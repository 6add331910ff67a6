#include <gtest/gtest.h>

#include "symbols/symbolizer.hpp"

namespace peakmark {
namespace {

TEST(Demangle, GivesTheNameThatWasWritten) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"_ZN3app4loadEi", "app::load(int)"},
      {"_ZN3app4loadEi.isra.0.cold", "app::load(int)"},
      {"_Znwm@@GLIBCXX_3.4", "operator new(unsigned long)"},
      {"_ZN3app4load17h0123456789abcdefE", "app::load"},
      {"_ZN3app4load17h0123456789abcdefE.llvm.123", "app::load"},
      {"_RNvCs1234_3app4load", "app::load"},
      {"load.constprop.0.part.12", "load"},
      {"load.lto_priv.0", "load"},
      {"main.load.func1.2", "main.load.func1.2"},
      {"i", "i"},
      {"_Znot a symbol", "_Znot a symbol"},
      {"", ""},
  };
  for (const auto& [symbol, name] : cases) EXPECT_EQ(demangle(symbol), name);
}

TEST(RuntimeFrame, IsTheAllocatorOrAStandardLibrary) {
  for (const char* function : {
           "malloc",
           "mi_malloc",
           "xmalloc",
           "xstrdup",
           "_PyMem_RawMalloc",
           "g_malloc0_n",
           "zmalloc_usable",
           "ngx_alloc",
           "posix_memalign",
           "ggc_internal_alloc(unsigned long, void (*)(void*), unsigned long, unsigned long)",
           "os::malloc(unsigned long, MEMFLAGS)",
           "AllocateHeap(unsigned long, MEMFLAGS, AllocFailStrategy::AllocFailEnum)",
           "app::Pool<app::Row>::allocate(unsigned long)",
           "operator new[](unsigned long, std::align_val_t)",
           "app::Node::operator new(unsigned long)",
           "void std::vector<app::Row>::_M_realloc_insert<int>(int&&)",
           "app::Row* std::__uninitialized_copy<false>::__uninit_copy<app::Row*>(app::Row*)",
           "unsigned long const& std::max<unsigned long>(unsigned long const&)",
           "(anonymous namespace)::Row& std::vector<(anonymous namespace)::Row>::emplace_back<>()",
           "decltype (({parm#1}->size)()) std::size<app::Row>(app::Row const&)",
           "std::enable_if<(1)>(2), app::Row>::type std::make<int>()",
           "app::Call<&app::Row::operator<> std::make<int>()",
           "void (*std::get<0ul>(std::tuple<void (*)(int)>&))(int)",
           "bool std::operator< <char>(std::string const&, std::string const&)",
           "std::__1::basic_string<char>::operator app::View() const",
           "virtual thunk to std::basic_ostream<char>::~basic_ostream()",
           "__gnu_cxx::new_allocator<int>::allocate(unsigned long, void const*)",
           "std::formatter<unsigned long, char>::format(unsigned long) const",
           "__rust_alloc_zeroed",
           "__rustc::__rdl_alloc",
           "alloc::raw_vec::RawVec<T,A>::grow_one",
           "hashbrown::raw::RawTable<T,A>::reserve_rehash",
           "core::ptr::drop_in_place::<app::Row>",
           "<T as alloc::string::ToString>::to_string",
           "<&mut [u8] as std::io::Write>::write",
           "<alloc::vec::Vec<app::Row> as core::clone::Clone>::clone",
           "<alloc::vec::Vec<fn(u8) -> app::Row>>::push",
           "<[u8]>::to_vec",
           "<mimalloc::MiMalloc as core::alloc::global::GlobalAlloc>::alloc",
       }) {
    EXPECT_TRUE(is_runtime_frame({.function = function})) << function;
  }
}

TEST(RuntimeFrame, IsNotUserCodeThatMentionsOrResemblesOne) {
  for (const char* function : {
           "",
           "main",
           "malloc_rows",
           "mi_open",
           "PyObject_Call",
           "stdx::load()",
           "app::std::load()",
           "allocate_grid",
           "subtype_dealloc",
           "app::test_malloc()",
           "app::alloc_node(app::Point const&)",
           "app::Allocator::report(unsigned long)",
           "core::Engine::load(int)",
           "alloc::Pool::operator()() const",
           "load[abi:cxx11](std::vector<int> const&)",
           "std::vector<int, std::allocator<int> > app::load<int>(std::string)",
           "std::string operator_name<int>()",
           "std::string main::{lambda(auto:1)#1}::operator()<int>(int) const",
           "std::ostream& operator<< <int>(std::ostream&, app::Row<int>)",
           "app::Row::operator std::string() const",
           "app::load::<alloc::string::String>",
           "app::load::{{closure}}",
           "<app::Row as core::clone::Clone>::clone",
           "<&app::Row as core::ops::arith::Add>::add",
           "<alloc::vec::Vec<f64> as app::Encode>::encode",
           "<T as app::Encode>::encode",
           "<app::Table<alloc::string::String>>::insert",
           "app::<impl core::convert::From<app::Row> for alloc::string::String>::from",
           "<",
           "decltype (",
       }) {
    EXPECT_FALSE(is_runtime_frame({.function = function})) << function;
  }
}

TEST(RuntimeFrame, IsAnyCodeInARuntimeLibrary) {
  for (const char* module : {"/lib/libc.so.6", "/lib/libc-2.31.so", "/lib/ld-linux-x86-64.so.2",
                             "libstdc++.so.6.0.30", "/lib/libc++.so.1", "/lib/libjemalloc.so.2",
                             "/lib/libtcmalloc_minimal.so.4", "/opt/libpeakmark-probe.so"}) {
    EXPECT_TRUE(is_runtime_frame({.module = module})) << module;
  }
  for (const char* module : {"/usr/bin/ld", "/usr/bin/ld.gold", "/lib/libcurl.so.4",
                             "/lib/libc-client.so.2007e", "/libc.so.6/app"}) {
    EXPECT_FALSE(is_runtime_frame({.module = module})) << module;
  }
}

}  // namespace
}  // namespace peakmark
