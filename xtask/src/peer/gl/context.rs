//! An OpenGL 4.5 context with no window, through an EGL that is loaded at run time.

use std::ffi::c_void;
use std::mem::{ManuallyDrop, transmute};
use std::ptr;

use anyhow::{Context as _, Result, anyhow};
use glow::HasContext;
use khronos_egl as egl;

type Egl = egl::DynamicInstance<egl::EGL1_5>;
type AnyFunction = extern "system" fn();
type QueryDevices = unsafe extern "system" fn(i32, *mut *mut c_void, *mut i32) -> u32;
type ClipControl = unsafe extern "system" fn(u32, u32);
type MultiDrawElements = unsafe extern "system" fn(u32, *const i32, u32, *const usize, i32);

const PLATFORM_DEVICE: egl::Enum = 0x313f;
const PLATFORM_SURFACELESS: egl::Enum = 0x31dd;

pub struct Context {
    pub(super) gl: glow::Context,
    /// glow lacks it.
    pub(super) multi_draw_elements: MultiDrawElements,
    /// Never unloaded, as the driver's threads run its code. Also keeps this type on its thread.
    _library: (ManuallyDrop<Egl>, egl::Context),
}

impl Context {
    /// Takes the first device that works; drivers list GPUs before software.
    pub fn open(software: bool) -> Result<Self> {
        // SAFETY: the system's libEGL is trusted to be EGL.
        let library = unsafe { Egl::load_required() }.map_err(|error| {
            anyhow!("cannot load EGL (on Debian, install libegl1 and libgl1-mesa-dri): {error}")
        })?;
        let library = ManuallyDrop::new(library);
        let devices = if software { Vec::new() } else { devices(&library) };
        let mut platforms = (devices.into_iter().map(|device| (PLATFORM_DEVICE, device)))
            .chain([(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY)]);
        let context = platforms
            .find_map(|(platform, device)| make_current(&library, platform, device).ok())
            .context("no EGL device offers OpenGL 4.5 (on Debian, install libgl1-mesa-dri)")?;

        let find = |name: &str| library.get_proc_address(name);
        let need = |name: &str| find(name).with_context(|| format!("OpenGL lacks {name}"));
        // SAFETY: a context is current, and the signatures are those of the OpenGL specification.
        unsafe {
            let gl = glow::Context::from_loader_function(|name| {
                find(name).map_or(ptr::null(), |function| function as *const c_void)
            });
            // Depth from 1 at the near plane to 0 at the far one spends a float's precision best.
            let clip_control = transmute::<AnyFunction, ClipControl>(need("glClipControl")?);
            clip_control(glow::LOWER_LEFT, glow::ZERO_TO_ONE);
            gl.enable(glow::DEPTH_TEST);
            gl.depth_func(glow::GEQUAL);
            gl.clear_depth_f32(0.0);
            let multi_draw_elements =
                transmute::<AnyFunction, MultiDrawElements>(need("glMultiDrawElements")?);
            Ok(Self { gl, multi_draw_elements, _library: (library, context) })
        }
    }

    pub fn description(&self) -> String {
        // SAFETY: the context is current.
        let text = |name| unsafe { self.gl.get_parameter_string(name) };
        format!("{}, OpenGL {}", text(glow::RENDERER), text(glow::VERSION))
    }
}

fn devices(library: &Egl) -> Vec<*mut c_void> {
    let Some(query) = library.get_proc_address("eglQueryDevicesEXT") else { return Vec::new() };
    let (mut devices, mut count) = (vec![ptr::null_mut(); 16], 0);
    // SAFETY: the signature is that of EGL_EXT_device_enumeration, and it is told how much room there is.
    unsafe {
        let query = transmute::<AnyFunction, QueryDevices>(query);
        query(devices.len() as i32, devices.as_mut_ptr(), &mut count);
    }
    devices.truncate(count as usize);
    devices
}

fn make_current(library: &Egl, platform: egl::Enum, device: *mut c_void) -> Result<egl::Context> {
    // SAFETY: `device` is one that EGL listed, or the default display.
    let display = unsafe { library.get_platform_display(platform, device, &[egl::ATTRIB_NONE]) }?;
    library.initialize(display)?;
    library.bind_api(egl::OPENGL_API)?;
    let wanted = [egl::SURFACE_TYPE, 0, egl::RENDERABLE_TYPE, egl::OPENGL_BIT, egl::NONE];
    let config = library.choose_first_config(display, &wanted)?.context("no EGL configuration")?;
    let attributes = [
        [egl::CONTEXT_MAJOR_VERSION, 4],
        [egl::CONTEXT_MINOR_VERSION, 5],
        [egl::CONTEXT_OPENGL_PROFILE_MASK, egl::CONTEXT_OPENGL_CORE_PROFILE_BIT],
        [egl::NONE; 2],
    ];
    let context = library.create_context(display, config, None, attributes.as_flattened())?;
    library.make_current(display, None, None, Some(context))?;
    Ok(context)
}
