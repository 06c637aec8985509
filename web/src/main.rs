fn main() {
    #[cfg(target_arch = "wasm32")]
    yates_web::ui::mount();
}
