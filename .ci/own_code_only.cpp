// A plugin that keeps clang-tidy's checks out of the system's headers. clang-tidy 16 would walk
// them in every unit, which takes most of its time, and then drop all that it found there.

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

namespace {

struct narrowing : clang::ASTConsumer {
  void HandleTranslationUnit(clang::ASTContext& unit) override {
    std::vector<clang::Decl*> own;
    // This leaves out the precompiled header, which holds only libraries.
    for (clang::Decl* each : unit.getTranslationUnitDecl()->noload_decls()) {
      const clang::SourceLocation place = each->getLocation();
      if (place.isValid() && !unit.getSourceManager().isInSystemHeader(place)) own.push_back(each);
    }
    unit.setTraversalScope(own);
  }
};

struct plugin : clang::PluginASTAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& /*compiler*/,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<narrowing>();
  }
  bool ParseArgs(const clang::CompilerInstance& /*compiler*/,
                 const std::vector<std::string>& /*arguments*/) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<plugin> registration{"own-code-only", ""};

}  // namespace
